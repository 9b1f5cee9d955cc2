package staff

import (
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/go-chi/chi/v5"

	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/internal/web"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
	"github.com/doorstep-bot/doorstep/templates/console"
)

func (s *server) sites(x *exchange) error {
	prefix, after := x.searchPrefix(), x.view.Query.Get("after")
	names, err := s.Store.SitesAfter(x.ctx, prefix, after, rowsPerPage+1)
	if err != nil {
		return err
	}
	names, cursor := onePage(names, func(last site.Site) string { return string(last) })
	// A site that was never crawled has a page too, which says why.
	if exact, err := site.Parse(prefix); err == nil && after == "" && !slices.Contains(names, exact) {
		names = append(names, exact)
	}
	return x.render(console.Sites(x.view, names, cursor))
}

func (x *exchange) site() (site.Site, error) {
	u, err := site.ParseTyped(chi.URLParam(x.r, "site"))
	if err != nil {
		return "", errors.Join(store.ErrNotFound, err)
	}
	return u.Site, nil
}

func (s *server) showSite(x *exchange) error {
	name, err := x.site()
	if err != nil {
		return err
	}
	var d console.Dossier
	var control store.Control
	var errs [6]error
	d.SiteReport, errs[0] = s.Store.ReportOn(x.ctx, name)
	d.Fetches, errs[1] = s.Store.Fetches(x.ctx, name, 20)
	d.Origins, errs[2] = s.Store.Origins(x.ctx, name)
	control, errs[3] = s.Store.Control(x.ctx)
	errs[4] = s.findPages(x, name, &d)
	d.Links, errs[5] = s.Store.LinksTo(x.ctx, name)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	d.Paused, x.view.Path = control.Paused, console.SitePath(name)
	if !x.form.Values.Has("delay") {
		maps.Copy(x.form.Values, templates.LimitValues(d.Staff))
	}
	return x.render(console.Site(x.view, x.form, &d))
}

func (s *server) findPages(x *exchange, name site.Site, d *console.Dossier) (err error) {
	if text := x.view.Query.Get("q"); text != "" {
		return s.searchPages(x, store.Query{Text: text, Site: name}, d)
	}
	d.Stored, err = s.Store.PagesOf(x.ctx, name, x.after(), rowsPerPage+1)
	d.Stored, d.Cursor = onePage(d.Stored, func(last store.StoredPage) string { return strconv.FormatInt(last.ID, 10) })
	return err
}

func (s *server) searchPages(x *exchange, query store.Query, d *console.Dossier) error {
	const hitsPerPage = 20
	query.Offset, query.Limit = int(min(x.after(), store.MaxSearchOffset)), hitsPerPage
	results, err := s.Store.Find(x.ctx, query)
	if errors.Is(err, store.ErrBadQuery) {
		x.form.Refuse("q", "problem_search")
		return nil
	}
	if errors.Is(err, store.ErrSlowSearch) {
		return web.ErrBusy
	}
	d.Hits, d.Unindexed = results.Hits, results.Unindexed
	if next := query.Offset + hitsPerPage; results.More && next <= store.MaxSearchOffset {
		d.Cursor = strconv.Itoa(next)
	}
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
	return x.save(s.showSite, console.SitePath(name), func() error {
		if action == "throttle" {
			return s.Store.Throttle(x.ctx, name, limits, by)
		}
		_, err := s.Store.Exclude(x.ctx, []site.Rule{name.Rule()}, store.FromStaff, by)
		return err
	})
}

func (s *server) showPage(x *exchange) error {
	id, err := x.id()
	if err != nil {
		return err
	}
	page, err := s.Store.PageByID(x.ctx, id)
	if err != nil {
		return err
	}
	return x.render(console.StoredPage(x.view, &page))
}
