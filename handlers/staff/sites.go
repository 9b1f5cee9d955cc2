package staff

import (
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/go-chi/chi/v5"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/templates"
	"github.com/doorstep-bot/doorstep/templates/console"
)

func (x *exchange) site() (site.Site, error) {
	u, err := site.ParseToJudge(chi.URLParam(x.r, "site"))
	if err != nil {
		return "", errors.Join(store.ErrNotFound, err)
	}
	// Its paths have a history, but nothing is done to all of them.
	if u.Site.IsPublicSuffix() && x.r.Method == http.MethodPost {
		return "", store.ErrNotFound
	}
	return u.Site, nil
}

func (s *server) showSite(x *exchange) error {
	name, err := x.site()
	if err != nil {
		return err
	}
	var d console.Dossier
	for _, load := range []func(*exchange, site.Site, *console.Dossier) error{s.loadSiteCrawl, s.loadSiteRecords} {
		if err := load(x, name, &d); err != nil {
			return err
		}
	}
	x.view.Path = console.SitePath(name)
	if !x.r.PostForm.Has(templates.SeenField) {
		x.form.Values.Set(templates.SeenField, templates.LimitValues(d.Staff).Encode())
	}
	if !x.form.Values.Has("delay") {
		maps.Copy(x.form.Values, templates.LimitValues(d.Staff))
	}
	return x.render(console.Site(x.view, x.form, &d))
}

func (s *server) loadSiteCrawl(x *exchange, name site.Site, d *console.Dossier) (err error) {
	const requestsShown = 20
	d.SiteReport, err = s.Store.Reports.Site(x.ctx, name)
	if err != nil {
		return err
	}
	d.Origins, err = s.Store.Frontier.Origins(x.ctx, name)
	if err != nil {
		return err
	}
	d.Fetches, err = s.Store.Frontier.Fetches(x.ctx, name, requestsShown)
	if err != nil {
		return err
	}
	d.Denials, err = s.Store.Frontier.Denials(x.ctx, name, requestsShown)
	return err
}

func (s *server) loadSiteRecords(x *exchange, name site.Site, d *console.Dossier) error {
	list, err := s.listPages(x, name)
	if err != nil {
		return err
	}
	d.PageList = list
	events, err := s.Store.Reports.Timeline(x.ctx, name, eventsOnSitePage+1)
	if err != nil {
		return err
	}
	slices.Reverse(events)
	d.Timeline = events[:min(len(events), eventsOnSitePage)]
	d.HasOlder = len(events) > eventsOnSitePage
	d.Links, err = s.Store.Owners.LinksTo(x.ctx, name)
	return err
}

func (s *server) actOnSite(x *exchange) error {
	name, err := x.site()
	if err != nil {
		return err
	}
	action, limits, by := web.Choice(&x.form, "action", []string{"throttle", "block"}), web.Limits(&x.form), x.by()
	// A private host is taken out of network.allow_private instead.
	if _, err := site.Parse(name.InURL()); err != nil && action == "block" {
		x.form.RefuseAddress("", string(name), err)
	}
	switch {
	case !x.form.OK():
		return s.showSite(x)
	case action == "block":
		return s.excludeAll(x, []site.Rule{name.Rule()}, usage.Everything, by, console.SitePath(name))
	}
	err = s.setLimits(x, name, limits, by)
	if errors.Is(err, frontier.ErrLimitsChanged) {
		x.conflict("problem_limits_changed")
		x.form.Values.Del(templates.SeenField)
		return s.showSite(x)
	}
	if err != nil {
		return err
	}
	return x.done(console.SitePath(name), "saved", 0)
}

// setLimits takes a script, which does not say what it has seen, at its word.
func (s *server) setLimits(x *exchange, name site.Site, limits policy.Limits, by audit.By) error {
	if !x.form.Values.Has(templates.SeenField) {
		return s.Store.Frontier.Throttle(x.ctx, name, nil, limits, by)
	}
	seen, _ := url.ParseQuery(x.form.Values.Get(templates.SeenField)) // a damaged one matches no limits
	return s.Store.Frontier.Throttle(x.ctx, name, new(web.Limits(&templates.Form{Values: seen})), limits, by)
}
