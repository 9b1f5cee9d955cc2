package staff

import (
	"net/http"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/internal/web"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates/console"
)

// searchPrefix reads the search box as the start of a site's name.
func (x *exchange) searchPrefix() string {
	typed := strings.TrimSpace(x.view.Query.Get("q"))
	if name, err := site.ParseAnyPage(typed); err == nil {
		return string(name)
	}
	return strings.ToLower(typed)
}

func (s *server) exclusions(x *exchange) error {
	var after store.Exclusion
	if key := strings.Split(x.view.Query.Get("after"), " "); len(key) == 4 {
		after = store.Exclusion{Rule: site.Rule{Site: site.Site(key[0]), Path: key[1], Scope: site.Scope(key[2])}, Source: store.Source(key[3])}
	}
	found, err := s.Store.ExclusionsAfter(x.ctx, x.searchPrefix(), after, rowsPerPage+1)
	if err != nil {
		return err
	}
	found, cursor := onePage(found, func(e store.Exclusion) string {
		return strings.Join([]string{string(e.Site), e.Path, string(e.Scope), string(e.Source)}, " ")
	})
	return x.render(console.Exclusions(x.view, x.form, found, cursor))
}

func (s *server) exclude(x *exchange) error {
	scope := web.Choice(&x.form, "scope", site.Scopes)
	rules := web.Rules(&x.form, "targets", func(typed string) (site.Rule, error) { return site.ParseRule(scope, typed) })
	by := x.by()
	if !x.form.OK() {
		return s.exclusions(x)
	}
	if _, err := s.Store.Exclude(x.ctx, rules, store.FromStaff, by); err != nil {
		return err
	}
	return x.done("/exclusions", "excluded", int64(len(rules)))
}

// chosenExclusion reads the exclusion that a lift link names.
func (x *exchange) chosenExclusion() (store.Exclusion, error) {
	scope, source := web.Choice(&x.form, "scope", site.Scopes), web.Choice(&x.form, "source", store.Sources)
	rule, err := site.ParseRule(scope, x.form.Values.Get("target"))
	if err != nil || !x.form.OK() {
		return store.Exclusion{}, store.ErrNotFound
	}
	return store.Exclusion{Rule: rule, Source: source}, nil
}

func (s *server) liftForm(x *exchange) error {
	chosen, err := x.chosenExclusion()
	if err != nil {
		return err
	}
	return x.render(console.Lift(x.view, x.form, chosen))
}

func (s *server) lift(x *exchange) error {
	chosen, err := x.chosenExclusion()
	if err != nil {
		return err
	}
	by := x.by()
	if !x.form.OK() {
		return x.render(console.Lift(x.view, x.form, chosen))
	}
	lifted, _, err := s.Store.Lift(x.ctx, chosen.Rule, []store.Source{chosen.Source}, by)
	if err != nil {
		return err
	}
	return x.done(console.SitePath(chosen.Site), "lifted", int64(lifted))
}

// window reads the form's times. It ends no later than the preview, so that a
// lift never takes an opt-out that nobody saw.
func (x *exchange) window() store.Window {
	now := x.view.Now.Truncate(time.Second)
	read := func(field string, unset time.Time) time.Time {
		typed := x.form.Values.Get(field)
		if len(typed) == len("2006-01-02T15:04") {
			typed += ":00"
		}
		at, err := time.Parse(console.WindowLayout, typed)
		switch {
		case typed == "" && x.r.Method == http.MethodGet:
			at = unset
		case err != nil:
			x.form.Refuse(field, "problem_date")
			return unset
		case at.After(now):
			at = now
		}
		x.form.Values.Set(field, at.Format(console.WindowLayout))
		return at
	}
	return store.Window{From: read("from", now.Add(-time.Hour)), To: read("to", now)}
}

func (s *server) burst(x *exchange) error { return s.previewBurst(x, x.window()) }

func (s *server) previewBurst(x *exchange, window store.Window) error {
	count, first, err := s.Store.OptOutsIn(x.ctx, window, 4*rowsPerPage)
	if err != nil {
		return err
	}
	return x.render(console.Burst(x.view, x.form, count, first))
}

func (s *server) liftBurst(x *exchange) error {
	window, by := x.window(), x.by()
	var keep []site.Site
	if strings.TrimSpace(x.form.Values.Get("keep")) != "" {
		keep = web.Sites(&x.form, "keep", true)
	}
	if !x.form.OK() {
		return s.previewBurst(x, window)
	}
	lifted, err := s.Store.LiftOptOuts(x.unhurried(), window, keep, by)
	if err != nil {
		return err
	}
	return x.done("/exclusions", "lifted", int64(lifted))
}
