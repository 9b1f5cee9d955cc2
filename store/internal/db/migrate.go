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

// Migration brings a store to the newest format.
type Migration struct {
	Pool    *sql.DB
	Dialect *Dialect
	Kind    goose.Dialect
	Goose   []goose.ProviderOption
}

// UpgradingFrom has a store's old format from before its migrations until FinishUpgrade,
// so that the steps that SQL alone cannot do survive a crash. Otherwise it is absent, and reads as 0.
const UpgradingFrom Counter = "upgrading_from"

// FinishUpgrade belongs in the transaction of the last such step.
func (c *Conn) FinishUpgrade() { c.Exec(`DELETE FROM counters WHERE name = $1`, UpgradingFrom) }

// Run returns the format that the store had, or 0 if it was new or has not changed.
func (m Migration) Run(ctx context.Context, options Options) (upgradedFrom int, err error) {
	provider, err := m.provider()
	if err != nil {
		return 0, err
	}
	current, err := provider.GetDBVersion(ctx)
	newest := int64(len(provider.ListSources()))
	switch {
	case err != nil:
		return 0, err
	case current > newest:
		return 0, fmt.Errorf("%w: it has format %d and this release reads up to %d; upgrade doorstep", ErrNewer, current, newest)
	case current == newest, options.KeepFormat:
		return 0, nil
	}
	if current > 0 {
		note := fmt.Sprintf(`INSERT INTO counters (name, value) VALUES ('%s', %d) ON CONFLICT DO NOTHING`, UpgradingFrom, current)
		if _, err := m.Pool.ExecContext(ctx, note); err != nil {
			return 0, err
		}
	}
	_, err = provider.Up(ctx)
	return int(current), err
}

func (m Migration) provider() (*goose.Provider, error) {
	scripts, err := m.Dialect.Migrations()
	if err != nil {
		return nil, err
	}
	steps := make([]*goose.Migration, len(scripts))
	for i, script := range scripts {
		up := func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, script)
			return err
		}
		steps[i] = goose.NewGoMigration(int64(i+1), &goose.GoFunc{RunTx: up}, nil)
	}
	return goose.NewProvider(m.Kind, m.Pool, nil, append(m.Goose, goose.WithGoMigrations(steps...))...)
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
