package handlers

import (
	"net/http"

	"github.com/doorstep-bot/doorstep/internal/policy"
	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/internal/web"
	"github.com/doorstep-bot/doorstep/templates"
)

func (p *public) submitForm(w http.ResponseWriter, r *http.Request) {
	p.Render(w, r, http.StatusOK, templates.Submit(p.View(r), templates.Form{}))
}

// oneSite reads a field that names a single site, by any address on it.
func oneSite(form *templates.Form) site.URL {
	typed := form.Values.Get("site")
	if _, err := site.ParseAnyPage(typed); err != nil {
		form.RefuseAddress("site", typed, err)
	}
	u, _ := site.ParseTyped(typed)
	return u.At("/")
}

func (p *public) submit(w http.ResponseWriter, r *http.Request) {
	form, ok := p.ReadForm(w, r, web.MaxFormBytes)
	if !ok {
		return
	}
	view, home := p.View(r), oneSite(&form)
	var waits bool
	status := p.save(w, r, &form, p.tools, 1, func() error {
		excluded, err := p.Store.SiteExcluded(r.Context(), home)
		if err == nil && excluded {
			form.Refuse("site", "problem_site_excluded")
		} else if err == nil {
			waits, err = p.Store.Submit(r.Context(), home, view.Policy.Crawl.Scope == policy.ScopeSeeds, p.Config.Cases.Due.Std())
		}
		return err
	})
	state := map[bool]string{true: "review", false: "queued"}[waits]
	switch {
	case !form.OK():
		p.Reject(w, r, status, form, templates.Submit(view, form))
	case web.WantsJSON(r):
		web.JSON(w, http.StatusAccepted, map[string]string{"site": string(home.Site), "state": state})
	default:
		p.Render(w, r, http.StatusOK, templates.Submitted(view, home.Site, state))
	}
}
