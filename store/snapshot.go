package store

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/doorstep-bot/doorstep/internal/domain/blocklist"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

const snapshotReaders = 2

// ErrNoPosition means that the change feed has not come that far.
var ErrNoPosition = errors.New("the change feed has not reached that position")

// Snapshot returns the rules that refused one of the uses at a position of the change feed.
// It reads today's in pieces, which hold nobody up, and then takes back what has changed since.
func (s *Store) Snapshot(ctx context.Context, position int64, uses usage.Set) (*blocklist.List, error) {
	c := s.readInBulk(ctx, "reading the exclusions")
	if last := c.counter(changeCounter); c.Err == nil && (position < 0 || position > last) {
		return nil, ErrNoPosition
	}
	list := &blocklist.List{}
	var readers errgroup.Group
	readers.SetLimit(snapshotReaders)
	for first := byte('!'); first <= '~'; first++ {
		readers.Go(func() error { return s.addRulesStarting(ctx, first, uses, list) })
	}
	if err := cmp.Or(readers.Wait(), c.Err); err != nil {
		return nil, err
	}
	return list, s.rewind(ctx, list, position, uses)
}

// addRulesStarting reads the rules of the sites with one first byte. They come as one
// text, since the driver takes longer over each row than the database does.
func (s *Store) addRulesStarting(ctx context.Context, first byte, uses usage.Set, list *blocklist.List) error {
	where := &db.Where{}
	where.And(`site >= ? AND site < ?`, string(first), string(first+1))
	whereUsesOverlap(where, uses)
	// In a rule, a space and > are escaped.
	c := s.readInBulk(ctx, "reading the exclusions")
	rules := db.Value[string](c, `SELECT coalesce(string_agg(CASE WHEN scope = 'site' THEN site ELSE site || '>' || scope || '>' || path END, ' '), '')
		FROM exclusions WHERE `+where.SQL(), where.Args()...)
	if rules == "" {
		return c.Err
	}
	list.Expect(first, 1+strings.Count(rules, " "))
	for spelt := range strings.SplitSeq(rules, " ") {
		name, rest, hasScope := strings.Cut(spelt, ">")
		rule := site.Site(name).Rule()
		if hasScope {
			scope, path, _ := strings.Cut(rest, ">")
			rule.Scope, rule.Path = site.Scope(scope), path
		}
		list.Add(rule)
	}
	return c.Err
}

// whereUsesOverlap is usage.Set.Overlaps in SQL.
func whereUsesOverlap(where *db.Where, uses usage.Set) {
	if uses != usage.Everything {
		where.And(`(uses | ?) <> ?`, int64(uses), int64(usage.Nothing))
	}
}

// rewind goes from the newest change to the oldest, so the first one of each rule has the last word.
func (s *Store) rewind(ctx context.Context, list *blocklist.List, position int64, uses usage.Set) error {
	const changesAtOnce = 5000
	c := s.readInBulk(ctx, "reading the record of changes")
	var change Change
	undo := func() {
		if change.refusedBefore().Overlaps(uses) {
			list.Add(change.Rule)
		} else {
			list.Remove(change.Rule)
		}
	}
	for newest := c.counter(changeCounter); newest > position && c.Err == nil; newest -= changesAtOnce {
		c.Each(change.fields(), undo, `SELECT `+changeColumns+` FROM changes WHERE seq > $1 AND seq <= $2 ORDER BY seq DESC`,
			max(position, newest-changesAtOnce), newest)
	}
	return c.Err
}

// refusedBefore is what the rule refused just before the change.
func (e Change) refusedBefore() usage.Set {
	refused := e.besides
	if e.Effective {
		refused = usage.Nothing
	}
	if e.Op == OpRemove {
		return refused.With(e.Uses)
	}
	return refused
}

// Mark is the time of the change at a position, or "" at the start. It tells a position of this
// feed from the same number in another store's, or in a restored one's.
func (s *Store) Mark(ctx context.Context, position int64) (string, error) {
	c := s.read(ctx, "reading the record of changes")
	var change Change
	found := c.Get(change.fields(), `SELECT `+changeColumns+` FROM changes WHERE seq = $1`, position)
	if c.Err != nil || position == 0 {
		return "", c.Err
	}
	if !found {
		return "", ErrNoPosition
	}
	return change.Since.UTC().Format(time.RFC3339Nano), nil
}

// HasHolds reports whether any legal hold is in force.
func (s *Store) HasHolds(ctx context.Context) (bool, error) {
	c := s.read(ctx, "looking for legal holds")
	found := c.Exists(`SELECT 1 FROM holds`)
	return found, c.Err
}
