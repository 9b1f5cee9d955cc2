package handlers

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/internal/web"
	"github.com/doorstep-bot/doorstep/templates"
)

func (p *public) optOutForm(w http.ResponseWriter, r *http.Request) {
	p.Render(w, r, http.StatusOK, templates.OptOut(p.View(r), templates.Form{}))
}

// addressesIn splits a field, refusing one that has no address or too many.
func addressesIn(form *templates.Form, field string) []string {
	addresses := site.Split(strings.Join(form.Values[field], "\n"))
	switch {
	case len(addresses) == 0:
		form.RefuseAddress(field, form.Values.Get(field), site.Empty)
	case len(addresses) > site.MaxPerSubmission:
		form.RefuseAddress(field, "", site.TooMany)
		return nil
	}
	return addresses
}

// sitesIn returns the distinct sites in the form's site field.
func sitesIn(form *templates.Form, allowPaths bool) (names []site.Site) {
	for _, typed := range addressesIn(form, "site") {
		name, err := site.Parse(typed)
		if err != nil && (!allowPaths || !errors.Is(err, site.HasPath)) {
			form.RefuseAddress("site", typed, err)
		}
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (p *public) optOut(w http.ResponseWriter, r *http.Request) {
	form, ok := p.ReadForm(w, r, web.MaxFormBytes)
	if !ok {
		return
	}
	view := p.View(r)
	names := sitesIn(&form, form.Values.Get("scope") == string(site.ScopeSite))
	if !form.OK() {
		page := templates.OptOut(view, form)
		if !slices.ContainsFunc(form.Faults, func(f templates.Fault) bool { return f.Code != string(site.HasPath) }) {
			page = templates.WholeSiteQuestion(view, form, names, cleanAddresses(&form))
		}
		p.Reject(w, r, http.StatusUnprocessableEntity, form, page)
		return
	}
	client := p.Client(r)
	if wait := p.optOuts.Take(client, len(names)); wait > 0 {
		status := web.TooMany(w, &form, wait)
		p.Reject(w, r, status, form, templates.OptOut(view, form))
		return
	}
	since, err := p.Store.OptOut(r.Context(), names)
	if err != nil {
		p.optOuts.Refund(client, len(names))
		status := p.NotSaved(r, &form, err)
		p.Reject(w, r, status, form, templates.OptOut(view, form))
		return
	}
	confirm(w, r, view, names, since)
}

// cleanAddresses spells the typed addresses without any password in them.
func cleanAddresses(form *templates.Form) (addresses []string) {
	for _, typed := range addressesIn(form, "site") {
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
