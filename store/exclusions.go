package store

import (
	"context"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/policy"
	"github.com/doorstep-bot/doorstep/internal/site"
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
)

// Sources lists every source.
var Sources = []Source{FromForm, FromOwner, FromStaff, FromImport, FromCase}

// Exclusion is a rule from one source.
type Exclusion struct {
	site.Rule
	Source Source
	Since  time.Time
	hides  bool
}

const exclusionColumns = `site, path, scope, source, since, hides`

func exclusionFields(e *Exclusion) fields {
	return fields{&e.Site, &e.Path, &e.Scope, &e.Source, &e.Since, &e.hides}
}

// OptOut excludes sites from the public form, all or none, and returns since
// when each has been excluded. It returns after the commit is on disk.
func (s *Store) OptOut(ctx context.Context, names []site.Site) (since []time.Time, err error) {
	wanted, homes := make([]Exclusion, len(names)), make([]site.URL, len(names))
	for i, name := range names {
		wanted[i], homes[i] = Exclusion{Rule: name.Rule(), Source: FromForm}, name.Home()
	}
	err = s.write(ctx, crowded, func(c *conn) error {
		inserted, _ := c.exclude(wanted)
		c.tally(TallyOptOuts, inserted)
		since = since[:0]
		for _, verdict := range c.check(homes) {
			since = append(since, verdict.WholeSiteSince())
		}
		return nil
	})
	return since, err
}

// Exclude adds rules and returns how many were not in force before.
func (s *Store) Exclude(ctx context.Context, rules []site.Rule, source Source, by By) (added int, err error) {
	err = s.write(ctx, urgent, func(c *conn) error {
		_, added = c.exclude(exclusionsOf(rules, source))
		for _, rule := range rules {
			c.audit(by, ActionExclude, rule.String())
		}
		return nil
	})
	return added, err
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

// exclude returns how many rows it inserted, and how many of those put a rule in force.
func (c *conn) exclude(wanted []Exclusion) (inserted, added int) {
	// Taking the counter first makes writers of exclusions take turns.
	last := c.bump(changeCounter, 0)
	crawl := c.removalPolicy()
	rules := rulesOf(wanted)
	sources, crawled := c.sourcesOf(rules), c.crawledAmong(rules)
	var rows, changes []fields
	for _, e := range wanted {
		if slices.Contains(sources[e.Rule], e.Source) {
			continue
		}
		first := len(sources[e.Rule]) == 0
		sources[e.Rule] = append(sources[e.Rule], e.Source)
		if first {
			added++
		}
		if e.Since.IsZero() || e.Since.After(c.now) {
			e.Since = c.now
		}
		hides := e.Source == FromCase || e.Scope != site.ScopeSite || crawl.OnOptOut == policy.RemoveOnOptOut
		var purgeAt time.Time
		if hides && (e.Scope == site.ScopeDomain || crawled[e.Site]) {
			purgeAt = c.now.Add(crawl.RemovalGrace.Std())
		}
		rows = append(rows, fields{string(e.Site), e.Path, string(e.Scope), string(e.Source), e.Since, hides, purgeAt})
		changes = append(changes, changeRow(last+int64(len(rows)), c.now, OpAdd, e, first))
	}
	c.insert(`INSERT INTO exclusions (`+exclusionColumns+`, purge_at)`, rows, ``)
	c.appendChanges(changes)
	return len(rows), added
}

func sitesOf(rules []site.Rule) textList {
	names := make(textList, len(rules))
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
		for _, e := range list(c, exclusionFields, `SELECT `+exclusionColumns+` FROM exclusions WHERE site {texts $1} AND path = $2`, sitesOf(alike), path) {
			sources[e.Rule] = append(sources[e.Rule], e.Source)
		}
	}
	return sources
}

// crawledAmong finds the rules' sites that could have stored pages, so that a
// list of a million strangers leaves nothing for the sweep to do.
func (c *conn) crawledAmong(rules []site.Rule) map[site.Site]bool {
	crawled := map[site.Site]bool{}
	for _, name := range column[site.Site](c, `SELECT site FROM sites WHERE site {texts $1}`, sitesOf(rules)) {
		crawled[name] = true
	}
	return crawled
}

// Lift removes a rule as far as it comes from the given sources, and returns
// the sources that keep it in force.
func (s *Store) Lift(ctx context.Context, rule site.Rule, sources []Source, by By) (lifted int, remaining []Source, err error) {
	err = s.write(ctx, urgent, func(c *conn) error {
		if lifted = c.lift([]site.Rule{rule}, sources); lifted > 0 {
			c.audit(by, ActionLift, rule.String())
		}
		remaining = c.sourcesOf([]site.Rule{rule})[rule]
		return nil
	})
	return lifted, remaining, err
}

func (c *conn) lift(rules []site.Rule, sources []Source) int {
	last := c.bump(changeCounter, 0)
	inForce := c.sourcesOf(rules)
	var changes []fields
	for _, rule := range rules {
		left := len(inForce[rule])
		for _, source := range inForce[rule] {
			if slices.Contains(sources, source) {
				left--
				c.exec(`DELETE FROM exclusions WHERE site = $1 AND path = $2 AND scope = $3 AND source = $4`, rule.Site, rule.Path, rule.Scope, source)
				last++
				changes = append(changes, changeRow(last, c.now, OpRemove, Exclusion{Rule: rule, Source: source}, left == 0))
			}
		}
		delete(inForce, rule) // in case it is named twice
	}
	c.appendChanges(changes)
	return len(changes)
}
