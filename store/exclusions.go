package store

import (
	"context"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Source is where an exclusion came from. A rule stays in force until its last
// source is lifted.
type Source string

// The sources of exclusions.
const (
	FromForm   Source = "form"
	FromOwner  Source = "owner"
	FromStaff  Source = "staff"
	FromImport Source = "import"
	FromCase   Source = "case"
	// FromHold comes and goes only with a legal hold.
	FromHold Source = "hold"
)

// Sources lists the sources that can be lifted and imported.
var Sources = []Source{FromForm, FromOwner, FromStaff, FromImport, FromCase}

// Exclusion is a rule from one source. A later request that refuses other uses
// is an exclusion of its own, so that taking it back leaves the earlier one.
type Exclusion struct {
	site.Rule
	Source Source
	// Uses are those that it refuses.
	Uses  usage.Set
	Since time.Time
	hides bool
}

const exclusionColumns = `site, path, scope, source, uses, since, hides`

func exclusionFields(e *Exclusion) db.Fields {
	return db.Fields{&e.Site, &e.Path, &e.Scope, &e.Source, &e.Uses, &e.Since, &e.hides}
}

// oneExclusion is the condition that key fills in.
const oneExclusion = oneSource + ` AND uses = $5`

const oneSource = `site = $1 AND path = $2 AND scope = $3 AND source = $4`

func (e Exclusion) key(more ...any) db.Fields {
	return append(db.Fields{e.Site, e.Path, e.Scope, e.Source, int64(e.Uses)}, more...)
}

// Describe spells a rule, and the uses concerned unless that is all of them.
func Describe(rule site.Rule, uses usage.Set) string {
	if uses == usage.Everything {
		return rule.String()
	}
	return rule.String() + " (" + uses.String() + ")"
}

// Exclude is Refuse for every use.
func (s *Store) Exclude(ctx context.Context, rules []site.Rule, source Source, by By) (added int, err error) {
	return s.Refuse(ctx, rules, usage.Everything, source, by)
}

// Refuse adds rules for some uses, and returns how many refuse more than before.
func (s *Store) Refuse(ctx context.Context, rules []site.Rule, uses usage.Set, source Source, by By) (added int, err error) {
	err = s.write(ctx, "excluding", db.Urgent, func(c *conn) error {
		fresh := slices.DeleteFunc(slices.Clone(rules), func(rule site.Rule) bool { return c.hasOlderSpelling(rule, source) })
		added = c.excludeOnRecord(exclusionsOf(fresh, uses, source), by)
		return nil
	})
	return added, err
}

func (c *conn) excludeOnRecord(wanted []Exclusion, by By) (added int) {
	inserted, added := c.exclude(wanted)
	for _, change := range inserted {
		c.auditUses(by, ActionExclude, change.Rule, change.Uses)
	}
	return added
}

func exclusionsOf(rules []site.Rule, uses usage.Set, source Source) []Exclusion {
	exclusions := make([]Exclusion, len(rules))
	for i, rule := range rules {
		exclusions[i] = Exclusion{Rule: rule, Source: source, Uses: uses}
	}
	return exclusions
}

func rulesOf(exclusions []Exclusion) []site.Rule {
	rules := make([]site.Rule, len(exclusions))
	for i, e := range exclusions {
		rules[i] = e.Rule
	}
	return rules
}

// exclude returns the rows that it inserted, and how many of those made a rule refuse more.
func (c *conn) exclude(wanted []Exclusion) (inserted []Change, added int) {
	// Taking the counter first makes writers of exclusions take turns.
	last := c.bump(changeCounter, 0)
	terms := c.terms()
	rules := rulesOf(wanted)
	inForce, crawled := c.exclusionsAt(rules), c.crawledAmong(rules)
	var rows []db.Fields
	for _, e := range wanted {
		if slices.ContainsFunc(inForce[e.Rule].from(e.Source), e.repeats) {
			continue
		}
		besides := inForce[e.Rule].Refused()
		if !besides.Includes(e.Uses) {
			added++
		}
		if e.Since.IsZero() || e.Since.After(c.Now) {
			e.Since = c.Now
		}
		inForce[e.Rule] = append(inForce[e.Rule], e)
		hides := e.HidesUnder(terms.Crawl)
		var purgeAt time.Time
		if hides && e.Source != FromHold && (e.Scope == site.ScopeDomain || crawled[e.Site]) {
			purgeAt = c.Now.Add(terms.Crawl.RemovalGrace.Std())
		}
		rows = append(rows, db.Fields{string(e.Site), e.Path, string(e.Scope), string(e.Source), int64(e.Uses), e.Since, hides, purgeAt, plainPathOf(e.Rule)})
		inserted = append(inserted, newChange(last+int64(len(rows)), OpAdd, e, besides))
	}
	c.Insert(`INSERT INTO exclusions (`+exclusionColumns+`, purge_at, plain_path)`, rows, ``)
	c.appendChanges(inserted)
	return inserted, added
}

// repeats reports whether an earlier exclusion of its rule and source makes this one needless.
// A narrower opt-out may be someone else's, and must outlast the undoing of a wider one.
func (e Exclusion) repeats(earlier Exclusion) bool {
	if e.Source == FromForm {
		return earlier.Uses == e.Uses
	}
	return earlier.Uses.Includes(e.Uses)
}

// HidesUnder reports whether the exclusion, if added under a policy, hides and later deletes
// stored pages where it stops the crawler.
func (e Exclusion) HidesUnder(crawl policy.Crawl) bool {
	switch {
	case e.Source == FromForm && e.Scope == site.ScopePrefix:
		return false // anyone can stop a section, so that removes nothing
	case e.Source == FromCase, e.Source == FromHold, e.Scope != site.ScopeSite:
		return true
	}
	return crawl.OnOptOut == policy.RemoveOnOptOut
}

func sitesOf(rules []site.Rule) db.TextList {
	names := make(db.TextList, len(rules))
	for i, rule := range rules {
		names[i] = string(rule.Site)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// exclusionsAt returns the exclusions in force of exactly these rules.
func (c *conn) exclusionsAt(rules []site.Rule) map[site.Rule]Verdict {
	byPath := map[string][]site.Rule{}
	for _, rule := range rules {
		byPath[rule.Path] = append(byPath[rule.Path], rule)
	}
	found := map[site.Rule]Verdict{}
	for path, alike := range byPath {
		for _, e := range db.List(c, exclusionFields, `SELECT `+exclusionColumns+` FROM exclusions WHERE site {texts $1} AND path = $2`, sitesOf(alike), path) {
			found[e.Rule] = append(found[e.Rule], e)
		}
	}
	return found
}

// crawledAmong finds the rules' sites that could have stored pages, so that a
// list of a million strangers leaves nothing for the chores to do.
func (c *conn) crawledAmong(rules []site.Rule) map[site.Site]bool {
	crawled := map[site.Site]bool{}
	for _, name := range db.Column[site.Site](c, `SELECT site FROM sites WHERE site {texts $1}`, sitesOf(rules)) {
		crawled[name] = true
	}
	return crawled
}

// deleteNow makes an exclusion hide its pages whatever the policy says, and a chore delete them.
func (c *conn) deleteNow(rule site.Rule, source Source) {
	c.Exec(`UPDATE exclusions SET hides = TRUE, purge_at = $6 WHERE `+oneExclusion, Exclusion{Rule: rule, Source: source}.key(c.Now)...)
}
