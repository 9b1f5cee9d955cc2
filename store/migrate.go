package store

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

// ErrNewer means the store was written by a later release.
var ErrNewer = errors.New("the store is newer than this doorstep")

func migrate(ctx context.Context, db *sql.DB, d *dialect, kind goose.Dialect, options ...goose.ProviderOption) error {
	steps, err := migrationSteps(d)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(kind, db, nil, append(options, goose.WithGoMigrations(steps...))...)
	if err != nil {
		return err
	}
	current, err := provider.GetDBVersion(ctx)
	switch known := int64(len(steps)); {
	case err != nil || current == known:
		return err
	case current > known:
		return fmt.Errorf("%w: it has format %d and this release reads up to %d; upgrade doorstep", ErrNewer, current, known)
	}
	_, err = provider.Up(ctx)
	return err
}

func migrationSteps(d *dialect) ([]*goose.Migration, error) {
	names, err := fs.Glob(migrations.Files, "*.sql")
	if err != nil {
		return nil, err
	}
	var steps []*goose.Migration
	for _, name := range names {
		stem := strings.TrimSuffix(name, ".sql")
		if strings.Contains(stem, ".") {
			continue
		}
		shared, err := migrations.Files.ReadFile(name)
		if err != nil {
			return nil, err
		}
		own, err := migrations.Files.ReadFile(stem + "." + d.name + ".sql")
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		up := &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, d.expand(string(shared)+string(own)))
			return err
		}}
		steps = append(steps, goose.NewGoMigration(int64(len(steps)+1), up, nil))
	}
	return steps, nil
}
