package handlers

import (
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/internal/web"
	"github.com/doorstep-bot/doorstep/templates"
)

// lookUp reads the standing of the sites in the query. If it cannot, it has
// answered the request.
func (p *public) lookUp(w http.ResponseWriter, r *http.Request, view *templates.View) (sites []templates.SiteStanding, ok bool) {
	form := templates.Form{Values: r.URL.Query()}
	names := web.Sites(&form, "site", true)
	if !form.OK() {
		p.Reject(w, r, http.StatusUnprocessableEntity, form, templates.Status(*view, form, nil))
		return nil, false
	}
	query := url.Values{}
	for _, name := range names {
		standing, err := p.Store.Standing(r.Context(), name)
		if err != nil {
			p.Fail(w, r, err)
			return nil, false
		}
		sites = append(sites, templates.SiteStanding{Site: name, Standing: standing})
		query.Add("site", string(name))
	}
	view.Here += "?" + query.Encode()
	return sites, true
}

// optedOut confirms only what the store holds, whatever the link says.
func (p *public) optedOut(w http.ResponseWriter, r *http.Request) {
	view := p.View(r)
	sites, ok := p.lookUp(w, r, &view)
	if !ok {
		return
	}
	page := templates.OptedOut(view, sites)
	if slices.ContainsFunc(sites, func(s templates.SiteStanding) bool { return s.Since.IsZero() }) {
		page = templates.Status(view, templates.Form{}, sites)
	}
	p.Render(w, r, http.StatusOK, page)
}

type statusAnswer struct {
	Site     site.Site `json:"site"`
	Excluded bool      `json:"excluded"`
	Since    time.Time `json:"since,omitzero"`
	LiftedAt time.Time `json:"lifted_at,omitzero"`
}

func (p *public) status(w http.ResponseWriter, r *http.Request) {
	view := p.View(r)
	if !r.URL.Query().Has("site") && !web.WantsJSON(r) {
		p.Render(w, r, http.StatusOK, templates.Status(view, templates.Form{}, nil))
		return
	}
	sites, ok := p.lookUp(w, r, &view)
	switch {
	case !ok:
	case !web.WantsJSON(r):
		p.Render(w, r, http.StatusOK, templates.Status(view, templates.Form{}, sites))
	case len(sites) > 1:
		web.JSON(w, http.StatusUnprocessableEntity, web.Faults{Errors: []templates.Fault{{Input: r.URL.Query().Get("site"), Code: string(site.TooMany)}}})
	default:
		s := sites[0]
		web.JSON(w, http.StatusOK, statusAnswer{Site: s.Site, Excluded: !s.Since.IsZero(), Since: s.Since.Truncate(time.Second), LiftedAt: s.LiftedAt.Truncate(time.Second)})
	}
}
