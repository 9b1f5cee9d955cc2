package pages

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/dates"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// Confidential is what the owner of a site is not told of.
type Confidential struct {
	// AllCopies is set while the operator has excluded the whole site. Nothing is then said of stored pages.
	AllCopies bool
	// IDs are those of the known URLs that it covers.
	IDs   db.IDList
	rules site.Coverage
	// aliases redirect to a URL under the rules, or name one as canonical.
	aliases map[string]bool
}

// Covers reports whether a URL must look like one that was never seen.
func (secrets Confidential) Covers(u site.URL) bool {
	return u != site.URL{} && (secrets.rules.Covers(u) || secrets.aliases[u.String()])
}

// HasRules is false of most sites. Covers is then false of every URL.
func (secrets Confidential) HasRules() bool { return len(secrets.rules) > 0 }

// ConfidentialAt reads all of a site's URLs, but only where the operator has excluded part of it.
func ConfidentialAt(c *db.Conn, name site.Site) (Confidential, error) {
	return readConfidential(c, name, `SELECT id, urls.url, leads_to, canonical FROM urls LEFT JOIN pages USING (id) WHERE urls.site = $1
		UNION ALL SELECT page_id, url, NULL, versions.canonical FROM versions JOIN pages ON pages.id = page_id
		WHERE versions.site = $1 AND versions.canonical IS NOT NULL`, name)
}

// confidentialAmong answers only for some of a site's URLs.
func confidentialAmong(c *db.Conn, name site.Site, ids db.IDList) (Confidential, error) {
	return readConfidential(c, name, `SELECT id, urls.url, leads_to, canonical FROM urls LEFT JOIN pages USING (id) WHERE urls.id {ids $1}
		UNION ALL SELECT page_id, url, NULL, versions.canonical FROM versions JOIN pages ON pages.id = page_id
		WHERE page_id {ids $1} AND versions.canonical IS NOT NULL`, ids)
}

// readConfidential judges the rows of a query: a URL's ID, its address, where it leads, and a canonical URL that it has named.
func readConfidential[Key site.Site | db.IDList](c *db.Conn, name site.Site, query string, key Key) (Confidential, error) {
	secrets := Confidential{IDs: db.IDList{}, aliases: map[string]bool{}}
	ofHome, err := exclusions.CrawlersVerdict(c, name.Home())
	if err != nil {
		return secrets, err
	}
	secrets.AllCopies = slices.ContainsFunc(ofHome.OfWholeSite(), exclusion.Exclusion.IsOperators)
	rules, err := confidentialRules(c, name)
	secrets.rules = site.CoverageOf(rules)
	if err != nil || len(rules) == 0 {
		return secrets, err
	}
	var id int64
	var u, leadsTo, canonical site.URL
	isRemoved := func(u site.URL) bool { return u.Site == name && secrets.rules.Covers(u) }
	c.Each(db.Fields{&id, &u, &leadsTo, &canonical}, func() {
		isAlias := isRemoved(leadsTo) || isRemoved(canonical)
		if isAlias {
			secrets.aliases[u.String()] = true
		}
		if isAlias || isRemoved(u) {
			secrets.IDs = append(secrets.IDs, id)
		}
	}, query, key)
	return secrets, c.Err
}

func confidentialRules(c *db.Conn, name site.Site) ([]site.Rule, error) {
	terms, err := policies.Terms(c)
	if err != nil {
		return nil, err
	}
	// An owner who deletes page by page has many exclusions, and none of them is confidential.
	paths, err := exclusions.Where(c, `site {texts $1} AND path > '' AND source <> $2`, db.Texts(name.Home().RuleSites()), exclusion.FromOwner)
	confidential := exclusion.Verdict(paths).For(terms.Bot.UseSet()).Where(exclusion.Exclusion.IsConfidential)
	return exclusion.RulesOf(confidential), err
}

// CountForOwner counts the pages under some rules that are not confidential, and so are under no legal hold.
func (s *Store) CountForOwner(ctx context.Context, rules ...site.Rule) (stored int, isCounted bool, err error) {
	c := s.db.ReadInBulk(ctx, "counting an owner's pages")
	bySite, err := frontier.RulesBySite(c, rules)
	if err != nil {
		return 0, false, err
	}
	for name, rules := range bySite {
		count, secrets, err := countAtSite(c, name, rules)
		if err != nil || secrets.AllCopies {
			return 0, false, err
		}
		stored += count
	}
	return stored, true, nil
}

// countAtSite judges only the URLs under the rules, so that its time tells nothing of the rest of a large site.
func countAtSite(c *db.Conn, name site.Site, rules []site.Rule) (stored int, secrets Confidential, err error) {
	if slices.ContainsFunc(rules, isWholeSite) {
		secrets, err = ConfidentialAt(c, name)
		stored = db.Value[int](c, `SELECT count(*) FROM pages WHERE site = $1 AND NOT (id {ids $2})`, name, secrets.IDs)
		return stored, secrets, cmp.Or(err, c.Err)
	}
	fetched, err := fetchedUnder(c, name, rules, math.MaxInt32)
	if err != nil {
		return 0, secrets, err
	}
	var ids db.IDList
	for _, row := range fetched {
		ids = append(ids, row.id)
	}
	secrets, err = confidentialAmong(c, name, ids)
	for _, row := range fetched {
		if row.textID != 0 && !secrets.Covers(row.url) {
			stored++
		}
	}
	return stored, secrets, err
}

// EffectOf returns ErrNotFound unless the owner's exclusions are in force. Its counts mean nothing unless isCounted.
func (s *Store) EffectOf(ctx context.Context, rules ...site.Rule) (effect corpus.Effect, isCounted bool, err error) {
	c := s.db.Read(ctx, "reading an exclusion's effect")
	for _, rule := range rules {
		one, err := exclusions.EffectOf(c, rule)
		if err != nil {
			return effect, false, err
		}
		effect.Hides, effect.DeleteAt = effect.Hides || one.Hides, dates.Latest(effect.DeleteAt, one.DeleteAt)
		effect.Deleted += one.Deleted
		effect.Erasing += one.Erasing
	}
	// The pages are counted second, so that a deletion in between is never reported as held back.
	effect.Stored, isCounted, err = s.CountForOwner(ctx, rules...)
	return effect, isCounted, err
}

// OrderedAt returns the single pages of a site whose deletion its owner ordered at one time, and that are still excluded.
func (s *Store) OrderedAt(ctx context.Context, name site.Site, at time.Time) ([]site.Rule, error) {
	ordered, err := exclusions.Where(s.db.Read(ctx, "reading an owner's deletion"), `site = $1 AND scope = $2 AND source = $3 AND grace_end = $4`,
		name, site.ScopeURL, exclusion.FromOwner, at)
	return exclusion.RulesOf(ordered), err
}

// keepConfidence is for a URL that is about to be forgotten, and with it where it led.
// If that is confidential, the URL goes altogether, and its requests stay out of the owner's log.
func keepConfidence(c *db.Conn, row Row, verdict exclusion.Verdict) (isConfidential bool, err error) {
	leadsTo := db.Value[site.URL](c, `SELECT leads_to FROM urls WHERE id = $1`, row.ID)
	for _, other := range []site.URL{row.canonical, leadsTo} {
		if other.Site != row.URL.Site {
			continue
		}
		ofOther, err := exclusions.CrawlersVerdict(c, other)
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(ofOther, exclusion.Exclusion.IsConfidential) {
			frontier.KeepFetchesPrivate(c, row.URL)
			frontier.Forget(c, row.ID, row.URL.Site, false)
			return true, c.Err
		}
	}
	return slices.ContainsFunc(verdict, exclusion.Exclusion.IsConfidential), c.Err
}
