package owner

import (
	"net/url"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/intent"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/templates"
)

func (s *server) excludeAsOwner(x *web.Exchange, owner *templates.Owner) ownerChange {
	rule, deleteNow := ruleToExclude(&x.Form, owner), x.Form.Values.Get("delete") == "1"
	return ownerChange{
		do:      func() error { return s.Store.ExcludeAsOwner(x.Ctx, rule, deleteNow) },
		outcome: url.Values{"excluded": {string(rule.Scope)}, "at": {rule.Path}},
		warning: func() (*templates.Warning, error) {
			// Without a grace, any exclusion that hides pages also deletes them at once.
			crawl, now := s.Policy().Crawl, s.Store.Now()
			hides := corpus.Hides(exclusion.Exclusion{Rule: rule, Source: exclusion.FromOwner}, crawl)
			deletesAtOnce := deleteNow || hides && !corpus.GraceEnds(now, crawl).After(now)
			if !deletesAtOnce {
				return nil, nil
			}
			stored, isCounted, err := s.Store.Pages.CountForOwner(x.Ctx, rule)
			return &templates.Warning{Rule: rule, Pages: stored, IsCounted: isCounted}, err
		},
	}
}

func ruleToExclude(form *templates.Form, owner *templates.Owner) site.Rule {
	typed := strings.TrimSpace(form.Values.Get("path"))
	path := typed
	if u, err := site.ParseAny(typed); err == nil && u.Site == owner.Subject && typed[0] != '/' && !strings.Contains(typed, "#") {
		path = u.Target
	}
	if form.Values.Get("subdomains") == "1" {
		if !owner.Proof.CoversSubdomainsOf(owner.Subject) {
			form.Refuse("", "owner_dns_text")
		} else if path != "" && path != "/" {
			form.Refuse("path", "problem_path_and_subdomains")
		}
		return site.Rule{Scope: site.ScopeDomain, Site: owner.Subject}
	}
	rule, err := intent.SectionAt(owner.Subject, path)
	switch {
	case err != nil && site.ProblemOf(err) == site.Pattern:
		form.RefuseAddress("path", typed, err)
	case err != nil, !strings.HasPrefix(path, "/"), intent.IsSeveralPaths(path):
		form.Refuse("path", "problem_path")
	case rule.Path == "" && path != "/" && path != "/*":
		form.Refuse("path", "problem_path") // such as /? or /.., which must not become the whole site
	}
	return rule
}

// liftAsOwner builds the rule on the proved site, so that the form cannot name another.
func (s *server) liftAsOwner(x *web.Exchange, owner *templates.Owner) ownerChange {
	rule, err := owner.Subject.RuleAt(web.Choice(&x.Form, "scope", site.Scopes), x.Form.Values.Get("rule_path"))
	if err != nil || !exclusion.OwnerMayLift(owner.Proof, owner.Subject, exclusion.Exclusion{Rule: rule, Source: exclusion.FromOwner}) {
		x.Form.Refuse("", "owner_lift_staff")
	}
	if rule.Path == "" && strings.Trim(x.Form.Values.Get("rule_path"), "/") != "" && x.Form.OK() {
		web.RefuseField(&x.Form, "rule_path", "problem_unused_field")
	}
	lifting := web.Lift(&x.Form, rule, exclusion.OwnersSources...)
	return ownerChange{
		outcome:   url.Values{"lifted": {string(rule.Scope)}, "at": {rule.Path}, templates.UseField: web.UsesInQuery(lifting.Uses)},
		doOnTrial: func() error { return s.liftOnTrial(x, owner.Proof, lifting) },
		do: func() error {
			lifted, remaining, err := s.Store.Lift(x.Ctx, lifting, audit.ByOwner)
			switch {
			case err != nil, lifted > 0:
			case slices.Contains(remaining, exclusion.FromDNS):
				standing, err := s.Store.Exclusions.Standing(x.Ctx, rule.Site)
				x.Form.RefuseForRecord("", rule, standing.Records)
				return err
			case len(remaining) > 0 && rule.Path == "":
				x.Form.Refuse("", "owner_lift_staff")
			default:
				x.Form.Refuse("", "problem_nothing_to_lift")
			}
			return err
		},
	}
}
