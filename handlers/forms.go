package handlers

import (
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/templates"
)

func keepForBack(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		web.KeepForBack(w)
		next.ServeHTTP(w, r)
	})
}

// view is View with all that the language menu needs to show the same screen again.
func (p *public) view(r *http.Request) templates.View {
	view, query := p.View(r), r.URL.Query()
	query.Del(templates.Redisplay)
	view.Query, view.Posted = query.Encode(), r.PostForm.Encode()
	return view
}

const longestQuery = 2000

// An @ before any slash is an e-mail address or a password, which must stay out of links.
var personal = regexp.MustCompile(`(^|\s|//)[^/\s]*@`)

// lookUpView is view for a page that a GET can show as well, so that its language menu can be links.
func (p *public) lookUpView(r *http.Request, values url.Values) templates.View {
	view := p.view(r)
	if r.Method != http.MethodPost {
		return view
	}
	values = maps.Clone(values)
	values.Del(templates.OnceField) // a private link is made from it
	view.Posted = values.Encode()
	for _, typed := range values {
		if slices.ContainsFunc(typed, personal.MatchString) {
			return view
		}
	}
	if len(view.Posted) <= longestQuery {
		view.Query, view.Posted = view.Posted, ""
	}
	return view
}

// isRedisplay is true of a form that is sent only to see its screen in another language.
func isRedisplay(r *http.Request) bool { return r.URL.Query().Has(templates.Redisplay) }

// save does what a form asks, unless the form has faults or the client is past
// its limit. If the form has faults afterwards, the result is the status for them.
func (p *public) save(w http.ResponseWriter, r *http.Request, form *templates.Form, limit *web.Limiter[netip.Prefix], cost int, do func() error) int {
	if form.OK() && isRedisplay(r) {
		form.Refuse("", "not_sent")
	}
	return p.withinLimit(w, r, form, limit, cost, do)
}

// withinLimit is save for work that changes nothing, and so may be repeated.
func (p *public) withinLimit(w http.ResponseWriter, r *http.Request, form *templates.Form, limit *web.Limiter[netip.Prefix], cost int, do func() error) int {
	if !form.OK() {
		return http.StatusUnprocessableEntity
	}
	client := p.Client(r)
	if wait := limit.Take(client, cost); wait > 0 {
		return web.TooMany(w, form, wait)
	}
	if err := do(); err != nil {
		limit.Refund(client, cost)
		return p.NotSaved(r, form, err)
	}
	return http.StatusUnprocessableEntity
}

// readEither reads a look-up's fields from a posted form, or else from the query.
func (p *public) readEither(w http.ResponseWriter, r *http.Request, limit int64) (templates.Form, bool) {
	if r.Method == http.MethodPost {
		return p.ReadForm(w, r, limit)
	}
	return templates.Form{Values: r.URL.Query()}, true
}
