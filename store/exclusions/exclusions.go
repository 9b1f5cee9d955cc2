// Package exclusions keeps the exclusions, their record of changes, the rights to undo, and the legal holds.
// The rules that it applies are in package exclusion, and those about stored pages in package corpus.
package exclusions

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Store is safe for concurrent use. As a Gate it answers for the built-in crawler.
type Store struct {
	Gate
	db    db.Database
	names *nameList
}

// New is called by package store.
func New(database db.Database) *Store {
	gate := Gate{db: database, readiness: &readiness{db: database}, check: CrawlersVerdict}
	return &Store{Gate: gate, db: database, names: &nameList{}}
}

// Expired lists the rights to undo and the uploads that have run out.
func Expired(now time.Time) []db.Expiry {
	// A part is large, and the first goes first so that half an upload is never read.
	const onePart = `DELETE FROM uploads WHERE (hash, part) IN (SELECT hash, part FROM uploads WHERE at < $1 ORDER BY hash, part LIMIT 1)`
	return []db.Expiry{
		db.ExpiredRows("undos", "site, path", `expires_at < $1`, now),
		{Statement: onePart, Before: now.Add(-UploadLife)},
	}
}

const columns = `site, path, scope, source, uses, since, hides`

func fields(e *exclusion.Exclusion) db.Fields {
	return db.Fields{&e.Site, &e.Path, &e.Scope, &e.Source, &e.Uses, &e.Since, &e.Hides}
}

// list returns the exclusions that meet a condition.
func list(c *db.Conn, condition string, args ...any) []exclusion.Exclusion {
	return db.List(c, fields, `SELECT `+columns+` FROM exclusions WHERE `+condition, args...)
}

// ByKey is the condition that Key fills in, here and in any table with the same key.
const ByKey = `site = $1 AND path = $2 AND scope = $3 AND source = $4 AND uses = $5`

// Key returns the arguments of ByKey, and any that follow them.
func Key(e exclusion.Exclusion, more ...any) db.Fields {
	return append(db.Fields{e.Site, e.Path, e.Scope, e.Source, int64(e.Uses)}, more...)
}

// At returns the exclusions in force of exactly these rules.
func At(c *db.Conn, rules []site.Rule) (exclusion.InForce, error) {
	byPath := map[string][]site.Rule{}
	for _, rule := range rules {
		byPath[rule.Path] = append(byPath[rule.Path], rule)
	}
	found := exclusion.InForce{}
	for path, alike := range byPath {
		for _, e := range list(c, `site {texts $1} AND path = $2`, db.SitesOf(alike), path) {
			found[e.Rule] = append(found[e.Rule], e)
		}
	}
	return found, c.Err
}

// Lock makes the writers of exclusions take turns. It comes before any other lock, so that they cannot deadlock.
func Lock(c *db.Conn) { c.Bump(ChangeCounter, 0) }

// Ping reports whether the exclusions can be read.
func (s *Store) Ping(ctx context.Context) error {
	c := s.db.Read(ctx, "reading the exclusions")
	c.Exists(`SELECT 1 FROM exclusions`)
	return c.Err
}
