package web

import (
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"

	"github.com/go-chi/chi/v5"

	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/templates"
)

// FormView remembers what was sent, so that the language menu can show the same screen again.
func (f *Front) FormView(r *http.Request) templates.View {
	view, query := f.View(r), r.URL.Query()
	query.Del(templates.Redisplay)
	view.Query, view.Posted = query.Encode(), r.PostForm.Encode()
	return view
}

const longestQuery = 2000

// An @ before any slash is an e-mail address or a password, which must stay out of links.
var personal = regexp.MustCompile(`(^|\s|//)[^/\s]*@`)

// LookUpView lets the language menu be links, on a page that a GET can show as well.
func (f *Front) LookUpView(r *http.Request, values url.Values) templates.View {
	view := f.FormView(r)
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

// Save does what a form asks, unless the form has faults or the client is past
// its limit. If the form has faults afterwards, the result is the status for them.
func (f *Front) Save(w http.ResponseWriter, r *http.Request, form *templates.Form, limit *Limiter[netip.Prefix], cost int, do func() error) int {
	if form.OK() && isRedisplay(r) {
		form.Refuse("", "not_sent")
	}
	return f.WithinLimit(w, r, form, limit, cost, do)
}

// WithinLimit does work that changes nothing, and so may be repeated, unless the form has
// faults or the client is past its limit. It returns the status for the form's faults.
func (f *Front) WithinLimit(w http.ResponseWriter, r *http.Request, form *templates.Form, limit *Limiter[netip.Prefix], cost int, do func() error) int {
	if !form.OK() {
		return http.StatusUnprocessableEntity
	}
	client := f.Client(r)
	if wait := limit.Take(client, cost); wait > 0 {
		return TooMany(w, form, wait)
	}
	if err := do(); err != nil {
		limit.Refund(client, cost)
		return f.NotSaved(r, form, err)
	}
	return http.StatusUnprocessableEntity
}

// Created sends the person to their new private page, or names it in JSON.
func Created(w http.ResponseWriter, r *http.Request, view templates.View, key, path string) {
	if WantsJSON(r) {
		JSON(w, http.StatusCreated, map[string]string{key: view.URL + view.Prefix + path})
		return
	}
	SeeOther(w, r, view.Link(path))
}

// LinkOf returns the secret in the path of a private page.
func LinkOf(r *http.Request) secret.Token { return secret.Token(chi.URLParam(r, "link")) }
