package sqlite

import (
	"context"
	"database/sql"
	"sync"
)

// prepared compiles each statement once, which the driver does not do by itself.
type prepared struct {
	prepare    func(context.Context, string) (*sql.Stmt, error)
	statements sync.Map
}

func (p *prepared) statement(ctx context.Context, query string) (*sql.Stmt, error) {
	cached, _ := p.statements.Load(query)
	if statement, found := cached.(*sql.Stmt); found {
		return statement, nil
	}
	statement, err := p.prepare(ctx, query)
	if err == nil {
		p.statements.Store(query, statement)
	}
	return statement, err
}

func (p *prepared) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	statement, err := p.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(ctx, args...)
}

func (p *prepared) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	statement, err := p.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(ctx, args...)
}

func (p *prepared) close() {
	for _, cached := range p.statements.Range {
		if statement, ok := cached.(*sql.Stmt); ok {
			_ = statement.Close() // the connection is closing too
		}
	}
}
