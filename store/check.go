package store

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Check returns a verdict for each URL, whatever the use, from the tables themselves.
func (s *Store) Check(ctx context.Context, urls ...site.URL) ([]Verdict, error) {
	if len(urls) <= urlsPerLookUp {
		return s.CheckForGate(ctx, urls...)
	}
	verdicts := make([]Verdict, len(urls))
	checkPart := func(from, to int) error {
		c := s.readInBulk(ctx, "checking exclusions")
		copy(verdicts[from:], c.checkEveryUse(urls[from:to]))
		return c.Err
	}
	// Two readers halve a long batch's time.
	var halves errgroup.Group
	halves.Go(func() error { return checkPart(0, len(urls)/2) })
	halves.Go(func() error { return checkPart(len(urls)/2, len(urls)) })
	return verdicts, halves.Wait()
}

// CheckForGate is Check that never waits behind a search or an export, however many URLs it has.
func (s *Store) CheckForGate(ctx context.Context, urls ...site.URL) ([]Verdict, error) {
	c := s.read(ctx, "checking exclusions")
	verdicts := c.checkEveryUse(urls)
	return verdicts, c.Err
}

// Excluded is the gate's question for the built-in crawler.
func (s *Store) Excluded(ctx context.Context, u site.URL) (bool, error) {
	c := s.read(ctx, "checking exclusions")
	verdict := c.checkOne(u)
	return c.Err != nil || verdict.Excluded(), c.Err
}

// SiteExcluded is Excluded for the URL's whole site.
func (s *Store) SiteExcluded(ctx context.Context, u site.URL) (bool, error) {
	c := s.read(ctx, "checking exclusions")
	verdict := c.checkOne(u)
	return c.Err != nil || verdict.ofWholeSite().Excluded(), c.Err
}

const urlsPerLookUp = 500

// check returns the verdicts for the built-in crawler, and so for the queue and the stored pages.
func (c *conn) check(urls []site.URL) []Verdict {
	verdicts := c.checkEveryUse(urls)
	isNarrow := func(v Verdict) bool {
		return slices.ContainsFunc(v, func(e Exclusion) bool { return e.Uses != usage.Everything })
	}
	if !slices.ContainsFunc(verdicts, isNarrow) {
		return verdicts // which spares the gate reading the policy
	}
	ownUses := c.terms().Bot.UseSet()
	for i := range verdicts {
		verdicts[i] = verdicts[i].For(ownUses)
	}
	return verdicts
}

func (c *conn) checkEveryUse(urls []site.URL) []Verdict {
	verdicts := make([]Verdict, 0, len(urls))
	for chunk := range slices.Chunk(urls, urlsPerLookUp) {
		verdicts = append(verdicts, c.checkChunk(chunk)...)
	}
	return verdicts
}

func (c *conn) checkOne(u site.URL) Verdict { return c.check([]site.URL{u})[0] }

func (c *conn) checkOneEveryUse(u site.URL) Verdict { return c.checkChunk([]site.URL{u})[0] }

// checkChunk reads all rules of the sites concerned in one query. Where a site
// has too many for that, each URL's possible keys are looked up instead.
func (c *conn) checkChunk(urls []site.URL) []Verdict {
	candidates := map[string][]site.Site{}
	var names db.TextList
	for _, u := range urls {
		if candidates[u.Host] == nil {
			candidates[u.Host] = u.RuleSites()
			names = append(names, db.Texts(candidates[u.Host])...)
		}
	}
	limit := 2*len(urls) + 8
	slices.Sort(names)
	// For IN, SQLite would build a table on each call; for a bare $2, it would plan the query anew.
	rules := db.List(c, exclusionFields, `SELECT `+exclusionColumns+` FROM {each_text $1} AS wanted
		CROSS JOIN exclusions WHERE site = wanted.value LIMIT $2 + 0`, slices.Compact(names), limit)
	verdicts := make([]Verdict, len(urls))
	if len(rules) == 0 {
		return verdicts
	}
	bySite := map[site.Site][]Exclusion{}
	for _, e := range rules {
		bySite[e.Site] = append(bySite[e.Site], e)
	}
	for i, u := range urls {
		var possible []Exclusion
		if len(rules) == limit {
			possible = db.List(c, exclusionFields, `SELECT `+exclusionColumns+` FROM exclusions WHERE site {texts $1} AND path {texts $2}
				UNION ALL SELECT `+exclusionColumns+` FROM exclusions WHERE site {texts $1} AND plain_path {texts $2} AND plain_path IS NOT NULL`,
				db.Texts(candidates[u.Host]), db.TextList(u.RulePaths()))
		} else {
			for _, name := range candidates[u.Host] {
				possible = append(possible, bySite[name]...)
			}
		}
		verdicts[i] = slices.DeleteFunc(possible, func(e Exclusion) bool { return !e.Covers(u) })
	}
	return verdicts
}
