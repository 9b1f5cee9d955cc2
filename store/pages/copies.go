package pages

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// The bounds on a search for copies.
const (
	MaxCopies = 200
	// mostOriginals is how many covered URLs it starts from, on each site.
	mostOriginals = 2000
	// copyRounds follows an address that redirects to a page that has a duplicate.
	copyRounds = 3
)

// Likeness is how a page is a copy of another.
type Likeness string

// The likenesses.
const (
	BySlash     Likeness = "slash"     // its address differs by a final slash
	ByRedirect  Likeness = "redirect"  // one redirects to the other
	ByCanonical Likeness = "canonical" // one names the other as canonical
	ByText      Likeness = "text"
)

// Copy is another address of a page that a takedown covers.
type Copy struct {
	site.Rule
	Likeness Likeness
	// Page is the ID of its stored page, or 0.
	Page int64
	// Ticked is the suggestion to take it down too. Certain is true where its page goes either way.
	Ticked, Certain bool
}

// Copies is what else a takedown might cover.
type Copies struct {
	Found []Copy
	// Cut is true if there may be more.
	Cut bool
	// Unmatched lists the targets at which nothing is stored, and from which nothing leads on.
	Unmatched []site.Rule
}

// Ticked returns the rules of the copies that are suggested.
func (c Copies) Ticked() (rules []site.Rule) {
	for _, found := range c.Found {
		if found.Ticked {
			rules = append(rules, found.Rule)
		}
	}
	return rules
}

// CopiesOf finds the other addresses of a takedown's pages, apart from those that a reviewer has left out.
func (s *Store) CopiesOf(ctx context.Context, k *cases.Case) (Copies, error) {
	search := copySearch{conn: s.db.ReadInBulk(ctx, "looking for copies"), seen: map[site.Rule]int{}}
	search.covered, search.declined = site.CoverageOf(k.Targets), k.LeftOut()
	search.Unmatched, search.next = slices.Clone(k.Targets), k.Targets
	for round := 0; round < copyRounds && len(search.next) > 0; round++ {
		if err := search.goOn(); err != nil {
			return Copies{}, err
		}
	}
	slices.SortStableFunc(search.Found, func(a, b Copy) int {
		return cmp.Or(rank(b.Ticked)-rank(a.Ticked), cmp.Compare(a.Target(), b.Target()))
	})
	if len(search.Found) > MaxCopies {
		search.Found, search.Cut = search.Found[:MaxCopies], true
	}
	return search.Copies, nil
}

func rank(first bool) int {
	if first {
		return 1
	}
	return 0
}

type copySearch struct {
	Copies
	conn     *db.Conn
	covered  site.Coverage
	declined []site.Rule
	// seen holds each copy's place in Found.
	seen map[site.Rule]int
	// next are the ticked copies whose own copies are still to be found.
	next []site.Rule
}

// goOn looks for the copies of those that were found last.
func (s *copySearch) goOn() error {
	rules := s.next
	s.next = nil
	bySite, err := frontier.RulesBySite(s.conn, rules)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(bySite)) {
		if err := s.around(name, bySite[name]); err != nil {
			return err
		}
	}
	for _, rule := range rules {
		bySite[rule.Site] = append(bySite[rule.Site], rule) // a site that was never crawled can be led to too
	}
	for _, name := range slices.Sorted(maps.Keys(bySite)) {
		if err := s.leadingTo(name, bySite[name]); err != nil {
			return err
		}
	}
	return nil
}

// offer suggests a copy on the original's own site, unless it is a home page,
// where many sites send any address that has gone.
func (s *copySearch) offer(row knownURL, likeness Likeness, original site.Site) {
	rule, err := row.url.Rule()
	if err != nil || s.covered.Covers(row.url) {
		return
	}
	found := Copy{Rule: rule, Likeness: likeness, Ticked: rule.Site == original && rule.Path != "/"}
	if row.textID != 0 {
		found.Page = row.id
		found.Certain = likeness == ByCanonical && row.leadsTo.Site == rule.Site && s.covered.Covers(row.leadsTo)
	}
	if slices.Contains(s.declined, rule) && !found.Certain {
		return
	}
	at, seen := s.seen[rule]
	if !seen {
		at, s.seen[rule] = len(s.Found), len(s.Found)
		s.Found = append(s.Found, Copy{Rule: rule, Likeness: likeness})
	}
	known := &s.Found[at]
	if found.Ticked && !known.Ticked && likeness != ByText && len(s.next) < MaxCopies {
		s.next = append(s.next, rule)
	}
	if found.Certain {
		known.Likeness, known.Certain = likeness, true
	}
	known.Page, known.Ticked = cmp.Or(known.Page, found.Page), known.Ticked || found.Ticked
}

// around looks at what one site has under the rules.
func (s *copySearch) around(name site.Site, rules []site.Rule) error {
	originals, err := fetchedUnder(s.conn, name, rules, mostOriginals)
	if err != nil {
		return err
	}
	s.Cut = s.Cut || len(originals) == mostOriginals
	// Only a request for one page means that page wherever it has moved.
	onePage := slices.DeleteFunc(slices.Clone(rules), func(rule site.Rule) bool { return rule.Scope != site.ScopeURL })
	asked := site.CoverageOf(onePage)
	var pages, texts db.IDList
	for _, original := range originals {
		s.Unmatched = slices.DeleteFunc(s.Unmatched, func(rule site.Rule) bool { return rule.Covers(original.url) })
		if original.textID != 0 {
			pages, texts = append(pages, original.id), append(texts, original.textID)
		}
		if original.leadsTo != (site.URL{}) && asked.Covers(original.url) {
			s.offer(known(s.conn, original.leadsTo), likenessOf(original), name)
		}
	}
	bySlash, err := fetchedUnder(s.conn, name, withOtherSlash(onePage), MaxCopies)
	for _, row := range bySlash {
		s.offer(row, BySlash, name)
	}
	s.withTexts(name, texts)
	s.withEarlierTexts(pages, texts)
	return cmp.Or(err, s.conn.Err)
}

// withEarlierTexts offers the pages that have said the same at some time. None is ticked, since they may have become other pages.
func (s *copySearch) withEarlierTexts(pages, texts db.IDList) {
	if !s.conn.Exists(`SELECT 1 FROM versions`) {
		return
	}
	const theirVersions = `SELECT text_digest FROM versions WHERE page_id {ids $1} AND body <> ''`
	limit := len(pages) + MaxCopies + 1
	rows := db.List(s.conn, (*knownURL).fields, `SELECT id, url, 'kept', '', text_id FROM pages WHERE id IN (
			SELECT page_id FROM versions WHERE text_digest IN (`+theirVersions+` UNION SELECT digest FROM texts WHERE id {ids $2} AND body <> '')
			UNION SELECT pages.id FROM texts JOIN pages ON text_id = texts.id WHERE digest IN (`+theirVersions+`)) LIMIT $3`, pages, texts, limit)
	s.Cut = s.Cut || len(rows) == limit
	for _, row := range rows {
		s.offer(row, ByText, "")
	}
}

// withTexts offers the pages that say the same, those on the site first. Pages without any text are not alike.
func (s *copySearch) withTexts(name site.Site, texts db.IDList) {
	limit := len(texts) + MaxCopies + 1
	for _, where := range []string{`=`, `<>`} {
		rows := db.List(s.conn, (*knownURL).fields, `SELECT id, url, 'kept', '', text_id FROM pages WHERE text_id {ids $1} AND site || '' `+where+` $2
			AND (SELECT count(*) FROM (SELECT 1 FROM pages AS alike WHERE alike.text_id = pages.text_id LIMIT 2) AS two) > 1
			AND (SELECT body <> '' FROM texts WHERE texts.id = text_id) LIMIT $3`, texts, name, limit)
		s.Cut = s.Cut || len(rows) == limit
		for _, row := range rows {
			s.offer(row, ByText, name)
		}
	}
}

// leadingTo offers the URLs, on any site, that redirect to one site's rules or name them as canonical.
func (s *copySearch) leadingTo(name site.Site, rules []site.Rule) error {
	roots, err := frontier.RootsLedTo(s.conn, name)
	if err != nil {
		return err
	}
	coverage := site.CoverageOf(rules)
	for _, start := range startsOf(roots, rules) {
		rows := db.List(s.conn, (*knownURL).fields, knownURLs+`leads_to_site = $1 AND leads_to >= $2 AND leads_to < $3 LIMIT $4`,
			name, start, db.AfterPrefix(start), mostOriginals)
		s.Cut = s.Cut || len(rows) == mostOriginals
		for _, row := range rows {
			if coverage.Covers(row.leadsTo) {
				s.offer(row, likenessOf(row), name)
			}
		}
	}
	return s.conn.Err
}

func likenessOf(leading knownURL) Likeness {
	switch leading.outcome {
	case frontier.Redirected:
		return ByRedirect
	case frontier.Repeated:
		return ByText
	default:
		return ByCanonical
	}
}

// known returns what the crawl has of a URL, which may be nothing.
func known(c *db.Conn, u site.URL) knownURL {
	row := knownURL{url: u}
	c.Get(row.fields(), knownURLs+`urls.site = $1 AND urls.url = $2`, u.Site, u.String())
	return row
}

func withOtherSlash(rules []site.Rule) (others []site.Rule) {
	for _, rule := range rules {
		path, _, _ := strings.Cut(rule.Path, "?")
		other, hadSlash := strings.CutSuffix(path, "/")
		if !hadSlash {
			other += "/"
		}
		if other != "" {
			others = append(others, site.Rule{Scope: site.ScopeURL, Site: rule.Site, Path: other + rule.Path[len(path):]})
		}
	}
	return others
}
