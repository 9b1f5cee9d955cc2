package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// Source is another store's tables, as they stood at one moment.
type Source struct {
	Snapshot *sql.Tx
	Tables   []string
	// Report is told of each table that has been copied.
	Report func(table string, rows int64)
	// Confirm runs last, and can still call the copy off.
	Confirm func() error
}

// CopyFrom fills an unused store, in one transaction.
func (e *Engine) CopyFrom(ctx context.Context, source Source) error {
	session, err := e.pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer session.Close()
	return session.Raw(func(driverConn any) error {
		native, _ := driverConn.(*stdlib.Conn)
		return pgx.BeginFunc(ctx, native.Conn(), func(tx pgx.Tx) error { return copyTables(ctx, source, tx) })
	})
}

func copyTables(ctx context.Context, source Source, tx pgx.Tx) error {
	var used bool
	err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT 1 FROM changes) OR EXISTS (SELECT 1 FROM audit) OR EXISTS (SELECT 1 FROM sites)`).Scan(&used)
	if err != nil {
		return err
	}
	if used {
		return errors.New("the PostgreSQL store has been used; copy into an empty database")
	}
	_, err = tx.Exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0;
		DELETE FROM counters WHERE name <> '`+string(tableNumber)+`'; DELETE FROM control`)
	if err != nil {
		return err
	}
	for _, table := range source.Tables {
		copied, err := copyTable(ctx, source.Snapshot, tx, table)
		if err != nil {
			return fmt.Errorf("copying %s: %w", table, err)
		}
		source.Report(table, copied)
	}
	if _, err := tx.Exec(ctx, `INSERT INTO unindexed SELECT id FROM texts; ANALYZE`); err != nil {
		return err
	}
	return source.Confirm()
}

func copyTable(ctx context.Context, snapshot *sql.Tx, tx pgx.Tx, table string) (int64, error) {
	rows, err := snapshot.QueryContext(ctx, `SELECT * FROM `+table)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return 0, err
	}
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name()
	}
	copied, err := tx.CopyFrom(ctx, pgx.Identifier{table}, names, pgx.CopyFromFunc(func() ([]any, error) { return nextRow(rows, columns) }))
	if err != nil || names[0] != "id" || copied == 0 {
		return copied, err
	}
	_, err = tx.Exec(ctx, `SELECT setval(pg_get_serial_sequence($1, 'id'), max(id)) FROM `+table, table)
	return copied, err
}

// nextRow returns nil after the last.
func nextRow(rows *sql.Rows, columns []*sql.ColumnType) ([]any, error) {
	if !rows.Next() {
		return nil, rows.Err()
	}
	values, dest := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		dest[i] = &values[i]
	}
	if err := rows.Scan(dest...); err != nil {
		return nil, err
	}
	for i, column := range columns {
		if number, isNumber := values[i].(int64); isNumber && column.DatabaseTypeName() == "BOOLEAN" {
			values[i] = number != 0
		}
	}
	return values, nil
}
