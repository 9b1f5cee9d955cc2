package api

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/doorstep-bot/doorstep/internal/desk"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// They are added in one transaction, which the form must not wait long for.
const maxTargets = 100

type exclusionRequest struct {
	Targets []string   `json:"targets"`
	Scope   site.Scope `json:"scope"`
	Uses    []string   `json:"uses"`
	Reason  string     `json:"reason"`
}

type exclusionAnswer struct {
	Added   int `json:"added"`
	Present int `json:"already_present"`
}

// exclude adds all of a request's exclusions or none. No call lifts one.
func (s *server) exclude(c call) error {
	body, err := readBody[exclusionRequest](c)
	if err != nil {
		return err
	}
	rules, err := body.rules()
	if err != nil {
		return err
	}
	// Neither slip may turn a refusal of one use into one of all.
	if c.query.Has("use") || slices.Contains(body.Uses, "") {
		return invalid("name each use in the body's list of uses")
	}
	uses, err := usage.ParseSet(body.Uses...)
	if err != nil {
		return invalid("uses: %v", err)
	}
	if utf8.RuneCountInString(body.Reason) > desk.MaxReasonLength {
		return invalid("reason may have up to %d characters", desk.MaxReasonLength)
	}
	by := c.by()
	by.Reason = body.Reason
	added, err := s.Store.Exclusions.Exclude(c.ctx, rules, uses, exclusion.FromStaff, by)
	if err != nil {
		return err
	}
	return c.answer(exclusionAnswer{Added: added, Present: len(rules) - added})
}

func (r exclusionRequest) rules() (rules []site.Rule, err error) {
	scope := cmp.Or(r.Scope, site.ScopeSite)
	if !slices.Contains(site.Scopes, scope) {
		return nil, invalid("scope must be one of %v", site.Scopes)
	}
	if len(r.Targets) == 0 || len(r.Targets) > maxTargets {
		return nil, invalid("targets must be a list of 1 to %d", maxTargets)
	}
	for _, target := range r.Targets {
		rule, err := site.ParseRule(scope, target)
		if err != nil {
			return nil, invalid("nothing was added; targets: %.200q: %v", target, err)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}
