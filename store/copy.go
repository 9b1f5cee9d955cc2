package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// CopyTo copies every table of a SQLite store into an unused PostgreSQL one, in
// one transaction, and reports each table's rows. The search index is rebuilt
// by the next process that runs.
func (s *Store) CopyTo(ctx context.Context, target *Store, report func(table string, rows int64)) error {
	source, fromSQLite := s.engine.(*sqliteEngine)
	destination, toPostgres := target.engine.(*postgresEngine)
	if !fromSQLite || !toPostgres {
		return errors.New("a store is copied from a SQLite file to a postgres:// address")
	}
	snapshot, err := source.readers.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer snapshot.Rollback() //nolint:errcheck // it only reads
	session, err := destination.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer session.Close()
	return session.Raw(func(driverConn any) error {
		native, _ := driverConn.(*stdlib.Conn)
		return pgx.BeginFunc(ctx, native.Conn(), func(tx pgx.Tx) error {
			c := newConn(ctx, snapshot, source)
			if err := copyTables(c, tx, report); err != nil {
				return err
			}
			// An opt-out that arrived meanwhile would be lost in the move.
			if last, err := s.LastChange(ctx); err != nil || last != c.counter(changeCounter) {
				return errors.Join(err, errors.New("exclusions changed during the copy; stop every doorstep on the SQLite store and copy again"))
			}
			return c.err
		})
	})
}

func copyTables(c *conn, tx pgx.Tx, report func(table string, rows int64)) error {
	var used bool
	err := tx.QueryRow(c.ctx, `SELECT EXISTS (SELECT 1 FROM changes) OR EXISTS (SELECT 1 FROM audit) OR EXISTS (SELECT 1 FROM sites)`).Scan(&used)
	if err != nil || used {
		return errors.Join(err, errors.New("the PostgreSQL store has been used; copy into an empty database"))
	}
	if _, err := tx.Exec(c.ctx, `SET LOCAL idle_in_transaction_session_timeout = 0; DELETE FROM counters; DELETE FROM control`); err != nil {
		return err
	}
	for _, table := range column[string](c, `SELECT name FROM sqlite_schema WHERE type = 'table'
		AND name NOT LIKE 'sqlite%' AND name NOT LIKE 'text_index%' AND name NOT IN ('goose_db_version', 'unindexed') ORDER BY name`) {
		copied, err := copyTable(c, tx, table)
		if err != nil {
			return fmt.Errorf("copying %s: %w", table, err)
		}
		report(table, copied)
	}
	_, err = tx.Exec(c.ctx, `INSERT INTO unindexed SELECT id FROM texts; ANALYZE`)
	return errors.Join(c.err, err)
}

func copyTable(c *conn, tx pgx.Tx, table string) (int64, error) {
	rows, err := c.run.QueryContext(c.ctx, `SELECT * FROM `+table)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return 0, err
	}
	names, values, dest := make([]string, len(columns)), make([]any, len(columns)), make(fields, len(columns))
	for i, column := range columns {
		names[i], dest[i] = column.Name(), &values[i]
	}
	copied, err := tx.CopyFrom(c.ctx, pgx.Identifier{table}, names, pgx.CopyFromFunc(func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		err := rows.Scan(dest...)
		for i, column := range columns {
			if number, stored := values[i].(int64); stored && column.DatabaseTypeName() == "BOOLEAN" {
				values[i] = number != 0
			}
		}
		return values, err
	}))
	if err == nil && names[0] == "id" && copied > 0 {
		_, err = tx.Exec(c.ctx, `SELECT setval(pg_get_serial_sequence($1, 'id'), max(id)) FROM `+table, table)
	}
	return copied, err
}
