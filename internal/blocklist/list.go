// Package blocklist holds the rules of one moment in memory, for judging many
// addresses without a store.
package blocklist

import (
	"iter"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/site"
)

// kinds says which rules a site has.
type kinds uint8

const (
	hasSiteRule kinds = 1 << iota
	hasDomainRule
	mayHavePaths
)

var kindOf = map[site.Scope]kinds{site.ScopeSite: hasSiteRule, site.ScopeDomain: hasDomainRule}

type place struct {
	site site.Site
	path string // without tracking parameters
}

// List is a set of rules. Once it is filled, any number of goroutines may ask it.
type List struct {
	sites map[site.Site]kinds
	paths map[place][]site.Rule
}

// New returns a list with no rules.
func New() *List { return &List{sites: map[site.Site]kinds{}, paths: map[place][]site.Rule{}} }

// Add does nothing if the list has the rule.
func (l *List) Add(rule site.Rule) {
	if rule.Path == "" {
		l.sites[rule.Site] |= kindOf[rule.Scope]
		return
	}
	l.sites[rule.Site] |= mayHavePaths
	at := place{rule.Site, rule.Plain().Path}
	if !slices.Contains(l.paths[at], rule) {
		l.paths[at] = append(l.paths[at], rule)
	}
}

// Remove does nothing if the list lacks the rule.
func (l *List) Remove(rule site.Rule) {
	if rule.Path == "" {
		l.sites[rule.Site] &^= kindOf[rule.Scope]
		return
	}
	at := place{rule.Site, rule.Plain().Path}
	l.paths[at] = slices.DeleteFunc(l.paths[at], func(other site.Rule) bool { return other == rule })
}

// Covers looks where the store looks, and lets each rule that it finds decide.
func (l *List) Covers(u site.URL) bool {
	return slices.ContainsFunc(u.RuleSites(), func(name site.Site) bool { return l.coversFrom(name, u) })
}

func (l *List) coversFrom(name site.Site, u site.URL) bool {
	has := l.sites[name]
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
		return slices.ContainsFunc(l.paths[place{name, path}], func(rule site.Rule) bool { return rule.Covers(u) })
	})
}

// Rules yields every rule, in no order.
func (l *List) Rules() iter.Seq[site.Rule] {
	return func(yield func(site.Rule) bool) {
		for name, has := range l.sites {
			for scope, kind := range kindOf {
				if has&kind != 0 && !yield(site.Rule{Scope: scope, Site: name}) {
					return
				}
			}
		}
		for _, rules := range l.paths {
			for _, rule := range rules {
				if !yield(rule) {
					return
				}
			}
		}
	}
}
