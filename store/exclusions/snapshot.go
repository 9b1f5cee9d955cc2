package exclusions

import (
	"context"
	"errors"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/doorstep-bot/doorstep/internal/domain/blocklist"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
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
	last, err := s.LastChange(ctx)
	if err != nil {
		return nil, err
	}
	if position < 0 || position > last {
		return nil, ErrNoPosition
	}
	rules := &blocklist.List{}
	var readers errgroup.Group
	readers.SetLimit(snapshotReaders)
	for first := byte('!'); first <= '~'; first++ {
		readers.Go(func() error { return s.addRulesStarting(ctx, first, uses, rules) })
	}
	if err := readers.Wait(); err != nil {
		return nil, err
	}
	return rules, s.rewind(ctx, rules, position, uses)
}

// addRulesStarting reads the rules of the sites with one first byte. They come as one
// text, since the driver takes longer over each row than the database does.
func (s *Store) addRulesStarting(ctx context.Context, first byte, uses usage.Set, list *blocklist.List) error {
	where := &db.Where{}
	where.And(`site >= ? AND site < ?`, string(first), string(first+1))
	WhereUsesOverlap(where, uses)
	// In a rule, a space and > are escaped.
	c := s.db.ReadInBulk(ctx, "reading the exclusions")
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

// WhereUsesOverlap repeats usage.Set.Overlaps in SQL, for a table with a column of uses.
func WhereUsesOverlap(where *db.Where, uses usage.Set) {
	if uses != usage.Everything {
		where.And(`(uses | ?) <> ?`, int64(uses), int64(usage.Nothing))
	}
}

// rewind goes from the newest change to the oldest, so the first one of each rule has the last word.
func (s *Store) rewind(ctx context.Context, list *blocklist.List, position int64, uses usage.Set) error {
	const changesAtOnce = 5000
	c := s.db.ReadInBulk(ctx, readingChanges)
	var change exclusion.Change
	undo := func() {
		if change.RefusedBefore().Overlaps(uses) {
			list.Add(change.Rule)
		} else {
			list.Remove(change.Rule)
		}
	}
	for newest := c.Counter(ChangeCounter); newest > position && c.Err == nil; newest -= changesAtOnce {
		c.Each(changeFields(&change), undo, `SELECT `+changeColumns+` FROM changes WHERE seq > $1 AND seq <= $2 ORDER BY seq DESC`,
			max(position, newest-changesAtOnce), newest)
	}
	return c.Err
}
