package intent

import (
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// address is a typed URL without what only tracks its visitor.
type address struct {
	url site.URL
	// route is set when the part after # picks the page, as in /#/anna.
	route bool
}

func parseAddress(typed string) (address, error) {
	if _, err := site.ParseAnyPage(typed); err != nil {
		return address{}, err
	}
	u, _ := site.ParseTyped(typed) // it has just parsed
	return address{url: u.At(u.MeantTarget()), route: site.HasRoute(typed)}, nil
}

// on moves the address to another site.
func (a address) on(name site.Site) address {
	a.url = name.Home().At(a.url.Target)
	return a
}

func (a address) isWholeSite() bool { return site.IsFrontDoor(a.url.Target) }

func (a address) doubt(scope site.Scope) Doubt {
	switch {
	case scope == site.ScopeSite:
		return NoDoubt
	case a.route:
		return Route
	case len(a.choices(scope)) > 1:
		return Path
	case !a.isWholeSite() && a.choices(scope)[0].IsWhole():
		return Path // no rule can hold this section
	}
	return NoDoubt
}

// choices lists what could be stopped for the address, the whole site last.
func (a address) choices(scope site.Scope) []Choice {
	whole := choose(a.url.Site.Rule())
	if scope == site.ScopeSite || a.isWholeSite() {
		return []Choice{whole}
	}
	if exact, err := a.section(); scope == site.ScopePrefix && err == nil {
		return []Choice{choose(exact)}
	}
	var choices []Choice
	for _, path := range likelySections(a.url.Target) {
		rule, err := SectionAt(a.url.Site, path)
		if err == nil {
			choices = appendNew(choices, choose(rule))
		}
	}
	return appendNew(choices, whole)
}

func appendNew(choices []Choice, choice Choice) []Choice {
	if slices.ContainsFunc(choices, func(known Choice) bool { return slices.Equal(known.Rules, choice.Rules) }) {
		return choices
	}
	return append(choices, choice)
}
