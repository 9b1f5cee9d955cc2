package site_test

import (
	"fmt"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestNoReadingWidensAPageToItsWholeSite(t *testing.T) {
	show := func(rule site.Rule, err error) string {
		if err != nil {
			return "!" + string(site.ProblemOf(err))
		}
		return fmt.Sprint(rule.Scope, " ", rule.Path)
	}
	// As a site, a domain, a prefix, a row of a list, and a takedown's address.
	for typed, want := range map[string][]string{
		"host.org/?author=anna":      {"!has_path", "!has_path", "prefix /?author=anna", "prefix /?author=anna", "url /?author=anna"},
		"host.org/index.php?u=anna":  {"!has_path", "!has_path", "prefix /index.php?u=anna", "prefix /index.php?u=anna", "url /index.php?u=anna"},
		"host.org/#/anna":            {"!has_path", "!has_path", "!pattern", "!pattern", "url /"},
		"host.org/?utm_source=x#top": {"site ", "domain ", "prefix /", "site ", "site "},
	} {
		testbed.Equal(t, typed, []string{
			show(site.ParseRule(site.ScopeSite, typed)), show(site.ParseRule(site.ScopeDomain, typed)), show(site.ParseRule(site.ScopePrefix, typed)),
			show(site.GuessRule(typed)), show(site.RequestedRule(typed)),
		}, want)
	}
}
