package handlers

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/phrase"
	"github.com/doorstep-bot/doorstep/internal/policy"
	"github.com/doorstep-bot/doorstep/internal/proof"
	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/internal/web"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
)

const longestPause = 366 * policy.Day

// ownerAction reads a form and returns the change that it asks for.
type ownerAction func(ctx context.Context, form *templates.Form, owner *templates.Owner) (change func() error)

func (p *public) actAsOwner(w http.ResponseWriter, r *http.Request) {
	owner, err := p.ownerOf(r)
	if err != nil {
		p.Fail(w, r, err)
		return
	}
	form, ok := p.ReadForm(w, r, web.MaxFormBytes)
	if !ok {
		return
	}
	name := form.Values.Get("action")
	action := map[string]ownerAction{"check": p.checkProof, "pace": p.setWishes, "exclude": p.excludeAsOwner, "lift": p.liftAsOwner}[name]
	if action == nil || (name != "check" && !owner.Proved) {
		form.Refuse("", "owner_expired")
		p.renderOwner(w, r, http.StatusForbidden, form, owner)
		return
	}
	status := p.save(w, r, &form, p.tools, 1, action(r.Context(), &form, owner))
	if !form.OK() {
		p.renderOwner(w, r, status, form, owner)
		return
	}
	view, next := p.View(r), "?site="+string(owner.Subject)
	if name != "check" {
		next += "&saved"
	}
	web.SeeOther(w, r, view.Link(view.Here+next))
}

func (p *public) checkProof(ctx context.Context, form *templates.Form, owner *templates.Owner) func() error {
	claim, method := owner.Proof, web.Choice(form, "method", []proof.Method{proof.DNS, proof.File, proof.Meta})
	return func() error {
		if method == proof.DNS {
			return p.Store.RecordCheck(ctx, claim, method, claim.Token.InDNS(ctx, p.Resolver, claim.Site), store.ByOwner)
		}
		return errandRefusal(form, "", p.Store.RequestCheck(ctx, claim, method.URL(claim.Site, form.Values.Get("plain") == "1")))
	}
}

func (p *public) setWishes(ctx context.Context, form *templates.Form, owner *templates.Owner) func() error {
	const lastHour = 23
	wishes := policy.Wishes{Limits: web.Limits(form), QuietFrom: web.Whole(form, "quiet_from", lastHour), QuietTo: web.Whole(form, "quiet_to", lastHour)}
	if from, to := form.Values.Get("quiet_from"), form.Values.Get("quiet_to"); (from == "") != (to == "") {
		form.Refuse(map[bool]string{true: "quiet_from", false: "quiet_to"}[from == ""], "problem_required")
	}
	if typed := form.Values.Get("pause"); typed != "" {
		var err error
		latest := p.Store.Now().Add(longestPause)
		if wishes.PausedUntil, err = time.Parse(time.DateOnly, typed); err != nil || wishes.PausedUntil.After(latest) {
			form.Refuse("pause", "problem_pause_date", phrase.Day("Date", latest))
		}
	}
	return func() error { return p.Store.SetWishes(ctx, owner.Subject, wishes) }
}

func (p *public) excludeAsOwner(ctx context.Context, form *templates.Form, owner *templates.Owner) func() error {
	rule, typed := owner.Subject.Rule(), strings.TrimSpace(form.Values.Get("path"))
	if u, err := site.ParseAny(typed); err == nil && u.Site == owner.Subject && typed[0] != '/' {
		typed = u.Target
	}
	var err error
	switch {
	case form.Values.Get("subdomains") == "1":
		if rule.Scope = site.ScopeDomain; !owner.CoversSubdomains() {
			form.Refuse("", "owner_dns_text")
		}
	case typed == "/":
	default:
		if rule, err = owner.Subject.RuleAt(site.ScopePrefix, typed); err != nil || !strings.HasPrefix(typed, "/") {
			form.Refuse("path", "problem_path")
		}
	}
	return func() error { return p.Store.ExcludeAsOwner(ctx, rule, form.Values.Get("delete") == "1") }
}

// liftAsOwner builds the rule on the proved site, so that the form cannot name another.
func (p *public) liftAsOwner(ctx context.Context, form *templates.Form, owner *templates.Owner) func() error {
	rule, err := owner.Subject.RuleAt(web.Choice(form, "scope", site.Scopes), form.Values.Get("rule_path"))
	if err != nil || !owner.MayLift(store.Exclusion{Rule: rule, Source: store.FromOwner}) {
		form.Refuse("", "owner_lift_staff")
	}
	return func() error {
		lifted, _, err := p.Store.Lift(ctx, rule, store.OwnersSources, store.ByOwner)
		if err == nil && lifted == 0 {
			form.Refuse("", "owner_lift_staff")
		}
		return err
	}
}
