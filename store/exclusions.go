package store

import (
	"context"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/policy"
	"github.com/doorstep-bot/doorstep/internal/site"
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

// Exclusion is a rule from one source.
type Exclusion struct {
	site.Rule
	Source Source
	Since  time.Time
	hides  bool
}

const exclusionColumns = `site, path, scope, source, since, hides`

func exclusionFields(e *Exclusion) db.Fields {
	return db.Fields{&e.Site, &e.Path, &e.Scope, &e.Source, &e.Since, &e.hides}
}

// Exclude adds rules and returns how many were not in force before.
func (s *Store) Exclude(ctx context.Context, rules []site.Rule, source Source, by By) (added int, err error) {
	err = s.write(ctx, "excluding", db.Urgent, func(c *conn) error {
		fresh := slices.DeleteFunc(slices.Clone(rules), func(rule site.Rule) bool { return c.hasOlderSpelling(rule, source) })
		added = c.excludeOnRecord(fresh, source, by)
		return nil
	})
	return added, err
}

func (c *conn) excludeOnRecord(rules []site.Rule, source Source, by By) (added int) {
	inserted, added := c.exclude(exclusionsOf(rules, source))
	for _, change := range inserted {
		c.auditRule(by, ActionExclude, change.Rule)
	}
	return added
}

func exclusionsOf(rules []site.Rule, source Source) []Exclusion {
	exclusions := make([]Exclusion, len(rules))
	for i, rule := range rules {
		exclusions[i] = Exclusion{Rule: rule, Source: source}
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

// exclude returns the rows that it inserted, and how many of those put a rule in force.
func (c *conn) exclude(wanted []Exclusion) (inserted []Change, added int) {
	// Taking the counter first makes writers of exclusions take turns.
	last := c.bump(changeCounter, 0)
	crawl := c.removalPolicy()
	rules := rulesOf(wanted)
	sources, crawled := c.sourcesOf(rules), c.crawledAmong(rules)
	var rows, changes []db.Fields
	for _, e := range wanted {
		if slices.Contains(sources[e.Rule], e.Source) {
			continue
		}
		first := len(sources[e.Rule]) == 0
		sources[e.Rule] = append(sources[e.Rule], e.Source)
		if first {
			added++
		}
		if e.Since.IsZero() || e.Since.After(c.Now) {
			e.Since = c.Now
		}
		hides := e.HidesUnder(crawl)
		var purgeAt time.Time
		if hides && e.Source != FromHold && (e.Scope == site.ScopeDomain || crawled[e.Site]) {
			purgeAt = c.Now.Add(crawl.RemovalGrace.Std())
		}
		rows = append(rows, db.Fields{string(e.Site), e.Path, string(e.Scope), string(e.Source), e.Since, hides, purgeAt, plainPathOf(e.Rule)})
		seq := last + int64(len(rows))
		changes = append(changes, changeRow(seq, c.Now, OpAdd, e, first))
		inserted = append(inserted, Change{Seq: seq, Op: OpAdd, Exclusion: e, Effective: first})
	}
	c.Insert(`INSERT INTO exclusions (`+exclusionColumns+`, purge_at, plain_path)`, rows, ``)
	c.appendChanges(changes)
	return inserted, added
}

// HidesUnder reports whether the exclusion, if added under a policy, hides and later deletes stored pages.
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

// sourcesOf returns the sources in force for each of the rules.
func (c *conn) sourcesOf(rules []site.Rule) map[site.Rule][]Source {
	byPath := map[string][]site.Rule{}
	for _, rule := range rules {
		byPath[rule.Path] = append(byPath[rule.Path], rule)
	}
	sources := map[site.Rule][]Source{}
	for path, alike := range byPath {
		for _, e := range db.List(c, exclusionFields, `SELECT `+exclusionColumns+` FROM exclusions WHERE site {texts $1} AND path = $2`, sitesOf(alike), path) {
			sources[e.Rule] = append(sources[e.Rule], e.Source)
		}
	}
	return sources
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
	c.Exec(`UPDATE exclusions SET hides = TRUE, purge_at = $5 WHERE `+oneExclusion, rule.Site, rule.Path, rule.Scope, source, c.Now)
}

const oneExclusion = `site = $1 AND path = $2 AND scope = $3 AND source = $4`
