package pages

import (
	"context"
	"math"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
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
	}, `SELECT id, urls.url, leads_to, canonical FROM urls LEFT JOIN pages USING (id) WHERE urls.site = $1
		UNION ALL SELECT page_id, url, NULL, versions.canonical FROM versions JOIN pages ON pages.id = page_id
		WHERE versions.site = $1 AND versions.canonical IS NOT NULL`, name)
	return secrets, c.Err
}

func confidentialRules(c *db.Conn, name site.Site) ([]site.Rule, error) {
	terms, err := policies.Terms(c)
	if err != nil {
		return nil, err
	}
	paths, err := exclusions.Where(c, `site {texts $1} AND path > ''`, db.Texts(name.Home().RuleSites()))
	confidential := exclusion.Verdict(paths).For(terms.Bot.UseSet()).Where(exclusion.Exclusion.IsConfidential)
	return exclusion.RulesOf(confidential), err
}

// CountForOwner counts the pages under a rule that are not confidential, and so are under no legal hold.
func (s *Store) CountForOwner(ctx context.Context, rule site.Rule) (stored int, isCounted bool, err error) {
	c := s.db.ReadInBulk(ctx, "counting an owner's pages")
	bySite, err := frontier.RulesBySite(c, []site.Rule{rule})
	if err != nil {
		return 0, false, err
	}
	for name := range bySite {
		secrets, err := ConfidentialAt(c, name)
		if err != nil || secrets.AllCopies {
			return 0, false, err
		}
		if isWholeSite(rule) {
			stored += db.Value[int](c, `SELECT count(*) FROM pages WHERE site = $1 AND NOT (id {ids $2})`, name, secrets.IDs)
			continue
		}
		fetched, err := fetchedUnder(c, name, []site.Rule{rule}, math.MaxInt32)
		if err != nil {
			return 0, false, err
		}
		for _, row := range fetched {
			if row.textID != 0 && !secrets.Covers(row.url) {
				stored++
			}
		}
	}
	return stored, true, c.Err
}

// EffectOf returns ErrNotFound unless the owner's exclusion is in force. Its counts mean nothing unless isCounted.
func (s *Store) EffectOf(ctx context.Context, rule site.Rule) (effect corpus.Effect, isCounted bool, err error) {
	// The pages are counted second, so that a deletion in between is never reported as held back.
	effect, err = exclusions.EffectOf(s.db.Read(ctx, "reading an exclusion's effect"), rule)
	if err != nil {
		return effect, false, err
	}
	effect.Stored, isCounted, err = s.CountForOwner(ctx, rule)
	return effect, isCounted, err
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
