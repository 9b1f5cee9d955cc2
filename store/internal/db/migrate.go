package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/pressly/goose/v3"

	"github.com/doorstep-bot/doorstep/migrations"
)

// Migrate brings a store to the newest format.
func Migrate(ctx context.Context, pool *sql.DB, d *Dialect, kind goose.Dialect, options ...goose.ProviderOption) error {
	scripts, err := d.Migrations()
	if err != nil {
		return err
	}
	steps := make([]*goose.Migration, len(scripts))
	for i, script := range scripts {
		up := func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, script)
			return err
		}
		steps[i] = goose.NewGoMigration(int64(i+1), &goose.GoFunc{RunTx: up}, nil)
	}
	provider, err := goose.NewProvider(kind, pool, nil, append(options, goose.WithGoMigrations(steps...))...)
	if err != nil {
		return err
	}
	current, err := provider.GetDBVersion(ctx)
	newest := int64(len(steps))
	if err != nil || current == newest {
		return err
	}
	if current > newest {
		return fmt.Errorf("%w: it has format %d and this release reads up to %d; upgrade doorstep", ErrNewer, current, newest)
	}
	_, err = provider.Up(ctx)
	return err
}

// Migrations returns the SQL that makes each format, starting with format 1.
func (d *Dialect) Migrations() (scripts []string, err error) {
	names, err := fs.Glob(migrations.Files, "*.sql")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		stem := strings.TrimSuffix(name, ".sql")
		if strings.Contains(stem, ".") {
			continue // one engine's own part
		}
		shared, err := migrations.Files.ReadFile(name)
		if err != nil {
			return nil, err
		}
		own, err := migrations.Files.ReadFile(stem + "." + d.Name + ".sql")
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		script, err := d.Expand(string(shared) + string(own))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		scripts = append(scripts, script)
	}
	return scripts, nil
}
