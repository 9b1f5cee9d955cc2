// Package blocklist holds the rules of one moment in memory, for judging many
// addresses without a store.
package blocklist

import (
	"iter"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// kinds says which rules a site has.
type kinds uint8

const (
	hasSiteRule kinds = 1 << iota
	hasDomainRule
	mayHavePaths
)

func kindOf(scope site.Scope) kinds {
	if scope == site.ScopeDomain {
		return hasDomainRule
	}
	return hasSiteRule
}

type place struct {
	site site.Site
	path string // without tracking parameters
}

// List is a set of rules. Once it is filled, any number of goroutines may ask it.
// Several may fill it too, if no two have sites with the same first byte.
type List struct{ parts [256]part }

// part has the sites that start with one byte.
type part struct {
	sites map[site.Site]kinds
	paths map[place][]site.Rule
}

// Expect makes room for so many sites that start with a byte. It is only for speed, and comes before any Add.
func (l *List) Expect(first byte, sites int) {
	l.parts[first] = part{make(map[site.Site]kinds, sites), map[place][]site.Rule{}}
}

// Add does nothing if the list has the rule.
func (l *List) Add(rule site.Rule) {
	p := &l.parts[rule.Site[0]]
	if p.sites == nil {
		l.Expect(rule.Site[0], 0)
	}
	if rule.Path == "" {
		p.sites[rule.Site] |= kindOf(rule.Scope)
		return
	}
	p.sites[rule.Site] |= mayHavePaths
	at := place{rule.Site, rule.Plain().Path}
	if !slices.Contains(p.paths[at], rule) {
		p.paths[at] = append(p.paths[at], rule)
	}
}

// Remove does nothing if the list lacks the rule.
func (l *List) Remove(rule site.Rule) {
	p := &l.parts[rule.Site[0]]
	if p.sites[rule.Site] == 0 {
		return
	}
	if rule.Path == "" {
		p.sites[rule.Site] &^= kindOf(rule.Scope)
		return
	}
	at := place{rule.Site, rule.Plain().Path}
	p.paths[at] = slices.DeleteFunc(p.paths[at], func(other site.Rule) bool { return other == rule })
}

// Covers looks where the store looks, and lets each rule that it finds decide.
func (l *List) Covers(u site.URL) bool {
	return slices.ContainsFunc(u.RuleSites(), func(name site.Site) bool { return l.parts[name[0]].covers(name, u) })
}

// MayCover is false if no rule concerns a host's name, whatever the path.
func (l *List) MayCover(host string) bool {
	return slices.ContainsFunc(site.URL{Host: host}.RuleSites(), func(name site.Site) bool { return l.parts[name[0]].sites[name] != 0 })
}

func (p *part) covers(name site.Site, u site.URL) bool {
	has := p.sites[name]
	if has&hasSiteRule != 0 && name.Rule().Covers(u) {
		return true
	}
	if has&hasDomainRule != 0 && (site.Rule{Scope: site.ScopeDomain, Site: name}).Covers(u) {
		return true
	}
	if has&mayHavePaths == 0 {
		return false
	}
	return slices.ContainsFunc(u.RulePaths(), func(path string) bool {
		return slices.ContainsFunc(p.paths[place{name, path}], func(rule site.Rule) bool { return rule.Covers(u) })
	})
}

// Rules yields every rule, in no order.
func (l *List) Rules() iter.Seq[site.Rule] {
	return func(yield func(site.Rule) bool) {
		for _, p := range l.parts {
			for _, rule := range p.rules() {
				if !yield(rule) {
					return
				}
			}
		}
	}
}

func (p *part) rules() (all []site.Rule) {
	for name, has := range p.sites {
		for _, scope := range []site.Scope{site.ScopeSite, site.ScopeDomain} {
			if has&kindOf(scope) != 0 {
				all = append(all, site.Rule{Scope: scope, Site: name})
			}
		}
	}
	for _, rules := range p.paths {
		all = append(all, rules...)
	}
	return all
}
