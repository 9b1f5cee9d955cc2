package pages

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// knownURL is a URL of the crawl, as a preview sees it.
type knownURL struct {
	id      int64
	url     site.URL
	outcome frontier.Outcome
	leadsTo site.URL
	// textID is 0 unless its page is stored.
	textID int64
}

const knownURLs = `SELECT id, urls.url, outcome, leads_to, coalesce(text_id, 0) FROM urls LEFT JOIN pages USING (id) WHERE `

func (u *knownURL) fields() db.Fields {
	return db.Fields{&u.id, &u.url, &u.outcome, &u.leadsTo, &u.textID}
}

// startsOf returns strings of which one starts each URL under a site's rules, and none starts another.
func startsOf(roots []string, rules []site.Rule) (starts []string) {
	for _, root := range roots {
		for _, rule := range rules {
			starts = append(starts, root+cmp.Or(rule.Stem(), "/"))
		}
	}
	slices.Sort(starts)
	var shortest []string
	for _, start := range starts {
		if len(shortest) == 0 || !strings.HasPrefix(start, shortest[len(shortest)-1]) {
			shortest = append(shortest, start)
		}
	}
	return shortest
}

// fetchedUnder returns up to limit URLs under one site's rules that have a page, or lead to one.
func fetchedUnder(c *db.Conn, name site.Site, rules []site.Rule, limit int) (found []knownURL, err error) {
	roots, err := frontier.Roots(c, name)
	if err != nil {
		return nil, err
	}
	var row knownURL
	coverage, rowsToRead := site.CoverageOf(rules), math.MaxInt32
	if slices.ContainsFunc(rules, isWholeSite) {
		rowsToRead = limit
	}
	for _, start := range startsOf(roots, rules) {
		c.Each(row.fields(), func() {
			if len(found) < limit && coverage.Covers(row.url) {
				found = append(found, row)
			}
		}, knownURLs+`urls.site = $1 AND urls.url >= $2 AND urls.url < $3 AND (text_id IS NOT NULL OR leads_to IS NOT NULL) LIMIT $4`,
			name, start, db.AfterPrefix(start), rowsToRead)
	}
	return found, c.Err
}

func isWholeSite(rule site.Rule) bool { return rule.Path == "" }

// Touched counts the stored pages under the rules and returns the first few.
func (s *Store) Touched(ctx context.Context, rules []site.Rule, limit int) (count int, first []corpus.Page, err error) {
	c := s.db.ReadInBulk(ctx, "counting covered pages")
	bySite, err := frontier.RulesBySite(c, rules)
	if err != nil {
		return 0, nil, err
	}
	var ids db.IDList
	for name, rules := range bySite {
		if slices.ContainsFunc(rules, isWholeSite) {
			count += db.Value[int](c, `SELECT count(*) FROM pages WHERE site = $1`, name)
			ids = append(ids, db.Column[int64](c, `SELECT id FROM pages WHERE site = $1 ORDER BY id LIMIT $2`, name, max(limit-len(ids), 0))...)
			continue
		}
		fetched, err := fetchedUnder(c, name, rules, math.MaxInt32)
		if err != nil {
			return 0, nil, err
		}
		for _, row := range fetched {
			if row.textID != 0 {
				count++
				ids = append(ids, row.id)
			}
		}
	}
	first = db.List(c, fields, `SELECT `+columns+` FROM pages WHERE id {ids $1} ORDER BY url`, ids[:min(len(ids), limit)])
	return count, first, c.Err
}
