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

func (p *public) optOutForm(w http.ResponseWriter, r *http.Request) {
	p.Render(w, r, http.StatusOK, templates.OptOut(p.View(r), templates.Form{}))
}

func (p *public) optOut(w http.ResponseWriter, r *http.Request) {
	form, ok := p.ReadForm(w, r, web.MaxFormBytes)
	if !ok {
		return
	}
	view := p.View(r)
	names := web.Sites(&form, "site", form.Values.Get("scope") == string(site.ScopeSite))
	var since []time.Time
	status := p.save(w, r, &form, p.optOuts, len(names), func() (err error) {
		since, err = p.Store.OptOut(r.Context(), names)
		return err
	})
	switch {
	case form.OK():
		confirm(w, r, view, names, since)
	case slices.ContainsFunc(form.Faults, func(f templates.Fault) bool { return f.Code != string(site.HasPath) }):
		p.Reject(w, r, status, form, templates.OptOut(view, form))
	default:
		p.Reject(w, r, status, form, templates.WholeSiteQuestion(view, form, names, cleanAddresses(&form)))
	}
}

// cleanAddresses spells the typed addresses without any password in them.
func cleanAddresses(form *templates.Form) (addresses []string) {
	for _, typed := range web.Addresses(form, "site") {
		if u, err := site.ParseTyped(typed); err == nil {
			addresses = append(addresses, u.String())
		}
	}
	return addresses
}

func confirm(w http.ResponseWriter, r *http.Request, view templates.View, names []site.Site, since []time.Time) {
	type stopped struct {
		Site  site.Site `json:"site"`
		Since time.Time `json:"since"`
	}
	var answer struct {
		Sites []stopped `json:"sites"`
	}
	query := url.Values{}
	for i, name := range names {
		answer.Sites = append(answer.Sites, stopped{Site: name, Since: since[i].Truncate(time.Second)})
		query.Add("site", string(name))
	}
	if web.WantsJSON(r) {
		web.JSON(w, http.StatusOK, answer)
		return
	}
	web.SeeOther(w, r, view.Link("/opt-out/done?"+query.Encode()))
}
