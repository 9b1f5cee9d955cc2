package store

import (
	"context"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Trail is all that the store holds about one URL.
type Trail struct {
	URL site.URL
	// Entry is nil for a URL that is not in the crawl. Skipped is zero unless a link to it was not followed.
	Entry   *Entry
	Skipped SkippedLink
	// Seed and FoundOn are zero where they were not recorded, or have been deleted.
	Seed, FoundOn site.URL
	// Page is nil if none is stored. It has no text.
	Page     *StoredPage
	Versions int
	// Verdict is for the built-in crawler.
	Verdict Verdict
	// Origin has no status and no failures if its robots.txt was never asked for.
	Origin Origin
	// SiteIsFull and DomainIsFull say that links add no further URL there.
	SiteIsFull, DomainIsFull bool
	// LeadsOutOfScope is true where Entry leads to a site that is not crawled for want of a seed.
	LeadsOutOfScope bool
}

// TrailOf works for unknown URLs too.
func (s *Store) TrailOf(ctx context.Context, u site.URL) (*Trail, error) {
	origin, err := s.Origin(ctx, u)
	if err != nil {
		return nil, err
	}
	c := s.readInBulk(ctx, "tracing a URL")
	trail, crawl := &Trail{URL: u, Origin: origin, Verdict: c.checkOne(u), Skipped: c.frontier().skipped(u)}, c.terms().Crawl
	var discovered int
	isKnownSite := c.Get(db.Fields{&discovered}, `SELECT discovered FROM sites WHERE site = $1`, u.Site)
	trail.SiteIsFull = discovered >= crawl.MaxURLsPerSite
	trail.DomainIsFull = !isKnownSite && c.frontier().isDomainFull(u.Site, crawl.MaxSitesPerDomain)
	entry, known := c.frontier().entry(u)
	if !known {
		trail.FoundOn = c.urlWithID(trail.Skipped.FoundOn)
		return trail, c.Err
	}
	trail.Entry, trail.Seed, trail.FoundOn = &entry, c.urlWithID(entry.SeedID), c.urlWithID(entry.FoundOn)
	trail.LeadsOutOfScope = entry.LeadsTo != site.URL{} && !c.isInScope(entry.LeadsTo.Site)
	if pages := db.List(c, (*Page).fields, `SELECT `+pageColumns+` FROM pages WHERE id = $1`, entry.ID); len(pages) > 0 {
		trail.Page = &c.withVisibility(pages)[0]
		trail.Versions = db.Value[int](c, `SELECT count(*) FROM versions WHERE page_id = $1`, entry.ID)
	}
	return trail, c.Err
}

func (c *conn) urlWithID(id int64) site.URL {
	return db.Value[site.URL](c, `SELECT url FROM urls WHERE id = $1`, id)
}

// KnownAs returns a URL of the crawl that differs from u at most in its scheme,
// its "www." or a final slash, and prefers u itself. It is zero if there is none.
func (s *Store) KnownAs(ctx context.Context, u site.URL) (site.URL, error) {
	c := s.readInBulk(ctx, "looking for a URL")
	targets := []string{u.Target}
	if bare, hasSlash := strings.CutSuffix(u.Target, "/"); hasSlash && bare != "" {
		targets = append(targets, bare)
	} else if !hasSlash && u.Target == u.Path() {
		targets = append(targets, u.Target+"/")
	}
	for _, target := range targets {
		for _, scheme := range []string{u.Scheme, "https", "http"} {
			for _, host := range append([]string{u.Host}, u.Site.Hosts()...) {
				spelling := u.At(target)
				spelling.Scheme, spelling.Host = scheme, host
				if c.frontier().knows(spelling) {
					return spelling, c.Err
				}
			}
		}
	}
	return site.URL{}, c.Err
}

// OwnersVerdict splits the exclusions of a URL into those that its site's owner may know of, and whether there are others.
func (s *Store) OwnersVerdict(ctx context.Context, u site.URL) (known Verdict, hasSecret bool, err error) {
	c := s.readInBulk(ctx, "checking exclusions")
	verdict := c.checkOne(u)
	known = verdict.where(func(e Exclusion) bool {
		return e.SeenByOwner() || e.Source == FromCase && c.Exists(`SELECT 1 `+disclosed+` AND lifted_at IS NULL AND scope = $4 AND path = $5`,
			db.TextList{string(e.Site)}, e.Site, db.Texts(legalReasons), e.Scope, e.Path)
	})
	return known, len(known) < len(verdict), c.Err
}
