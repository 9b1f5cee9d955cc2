package handlers

import (
	"net/http"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/templates"
)

// pointToBulk tells someone who is past one of the form's limits where there is none.
func pointToBulk(x *web.Exchange, view templates.View) {
	for i, fault := range x.Form.Faults {
		if fault.Code == string(site.TooMany) || fault.Code == "too_many_requests" {
			x.Form.Faults[i].BulkURL = view.BulkURL()
		}
	}
}

// pointToBulkIfLarge does the same for a form that is too large to read.
func (p *public) pointToBulkIfLarge(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength <= web.MaxFormBytes {
			next.ServeHTTP(w, r)
			return
		}
		view := p.View(r)
		form := templates.Form{Faults: []templates.Fault{{Code: "too_large", BulkURL: view.BulkURL()}}}
		p.Reject(w, r, http.StatusRequestEntityTooLarge, form, templates.TooLargeOptOut(view, web.MaxFormBytes))
	})
}
