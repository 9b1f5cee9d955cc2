package handlers

import (
	"errors"
	"net/http"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/data/export"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
)

func (p *public) receipt(w http.ResponseWriter, r *http.Request) {
	form := templates.Form{Values: r.URL.Query()}
	typed := form.Values.Get("site")
	rule, err := ruleAskedAbout(typed)
	if err != nil {
		form.RefuseAddress("site", typed, err)
		p.Reject(w, r, http.StatusUnprocessableEntity, form, templates.Status(p.FormView(r), form, nil))
		return
	}
	receipt, err := export.OptOutReceipt(r.Context(), p.Store, p.Policy().Policy, rule)
	if errors.Is(err, store.ErrNotFound) {
		p.Refuse(w, r, http.StatusNotFound, "no_receipt")
		return
	}
	if err != nil {
		p.Fail(w, r, err)
		return
	}
	web.Attach(w, "opt-out-"+rule.Site.InFileName()+".txt")
	_, _ = w.Write(receipt) // the visitor has gone
}
