package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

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

// FormatChoice is a way to open a store of an older format.
type FormatChoice int

// The choices.
const (
	Upgrade    FormatChoice = iota
	Refuse                  // with ErrOlder, since an older process may still be using it
	KeepFormat              // most queries will fail on it
)

// NewestFormat is the one that this release writes.
var NewestFormat = sync.OnceValue(func() int { return len(sharedMigrations()) })

// FormatOf fails on a database that has never been migrated.
func FormatOf(c *Conn) int { return Value[int](c, `SELECT max(version_id) FROM goose_db_version`) }

// requireKnownFormat keeps a process from writing to a store that a later release has upgraded under it.
func requireKnownFormat(c *Conn) error {
	format := FormatOf(c)
	if format > NewestFormat() {
		return errNewer(format)
	}
	return c.Err
}

func errNewer(format int) error {
	return fmt.Errorf("%w: it has format %d and this release reads up to %d; upgrade doorstep", ErrNewer, format, NewestFormat())
}

// UpgradingFrom has a store's old format from before its migrations until the steps that
// SQL alone cannot do are done, so that those survive a crash. Otherwise it is absent, and reads as 0.
const UpgradingFrom Counter = "upgrading_from"

// Run returns the format that the store had, or 0 if it was new or has not changed.
func (m Migration) Run(ctx context.Context, options Options) (upgradedFrom int, err error) {
	provider, err := m.provider()
	if err != nil {
		return 0, err
	}
	version, err := provider.GetDBVersion(ctx)
	current, newest := int(version), NewestFormat()
	switch {
	case err != nil:
		return 0, err
	case current > newest:
		return 0, errNewer(current)
	case current == newest, options.IfOlder == KeepFormat:
		return 0, nil
	}
	isUnused := current == 0 || m.isUnused(ctx)
	if options.IfOlder == Refuse && !isUnused {
		return 0, fmt.Errorf(`%w: it has format %d, not %d; stop the older processes and run "doorstep migrate"`, ErrOlder, current, newest)
	}
	if current > 0 {
		c := m.conn(ctx, "noting the store's old format")
		c.Start(UpgradingFrom, int64(current))
		if c.Err != nil {
			return 0, c.Err
		}
	}
	_, err = provider.Up(ctx)
	if isUnused {
		return 0, err
	}
	return current, err
}

// isUnused is true of a store that another process is still creating.
func (m Migration) isUnused(ctx context.Context) bool {
	c := m.conn(ctx, "looking at the store")
	isUsed := c.Exists(`SELECT 1 FROM audit UNION ALL SELECT 1 FROM changes UNION ALL SELECT 1 FROM exclusions`)
	return c.Err == nil && !isUsed
}

func (m Migration) conn(ctx context.Context, op Operation) *Conn {
	return NewConn(ctx, op, m.Pool, m.Dialect, time.Time{})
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
	for _, name := range sharedMigrations() {
		stem := strings.TrimSuffix(name, ".sql")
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

// sharedMigrations names one file for each format, and leaves out the engines' own parts.
func sharedMigrations() []string {
	names, _ := fs.Glob(migrations.Files, "*.sql") // only a bad pattern fails
	return slices.DeleteFunc(names, func(name string) bool { return strings.Count(name, ".") > 1 })
}
