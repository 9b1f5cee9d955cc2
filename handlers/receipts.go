package handlers

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/data/export"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/statement"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
)

// The receipt of a data set with some thousands of files.
const maxReceiptBytes = 2 << 20

func (p *public) receipt(w http.ResponseWriter, r *http.Request) {
	form := templates.Form{Values: r.URL.Query()}
	typed := form.Values.Get("site")
	rule, err := ruleAskedAbout(typed)
	if err != nil {
		form.RefuseAddress("site", typed, err)
		p.Reject(w, r, http.StatusUnprocessableEntity, form, templates.Status(p.view(r), form, nil))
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

func (p *public) receiptKeys(w http.ResponseWriter, r *http.Request) {
	keys, err := p.Store.ReceiptKeys(r.Context())
	if err != nil {
		p.Fail(w, r, err)
		return
	}
	var lines strings.Builder
	for _, key := range keys {
		lines.WriteString(string(key.Verifier) + "\n")
	}
	w.Header().Set("Cache-Control", "no-cache")
	plainText(w, http.StatusOK, lines.String())
}

func (p *public) receiptForm(w http.ResponseWriter, r *http.Request) {
	p.Render(w, r, http.StatusOK, templates.CheckReceipt(p.view(r), templates.Form{}, nil))
}

func (p *public) checkReceipt(w http.ResponseWriter, r *http.Request) {
	form, ok := p.ReadForm(w, r, maxReceiptBytes)
	if !ok {
		return
	}
	// The language menu sends the text again, and cannot send a file.
	if uploaded := uploadedText(r, "file"); uploaded != "" {
		form.Values.Set("receipt", uploaded)
	}
	keys, err := p.Store.ReceiptKeys(r.Context())
	if err != nil {
		p.Fail(w, r, err)
		return
	}
	checked := checkAgainst(keys, &form)
	if !form.OK() {
		p.Reject(w, r, http.StatusUnprocessableEntity, form, templates.CheckReceipt(p.view(r), form, nil))
		return
	}
	p.Render(w, r, http.StatusOK, templates.CheckReceipt(p.view(r), templates.Form{}, checked))
}

func uploadedText(r *http.Request, field string) string {
	file, _, err := r.FormFile(field)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(file) // it is in memory
	return strings.ToValidUTF8(string(content), "\uFFFD")
}

// checkAgainst adds a fault to the form unless its receipt is signed by one of the keys.
func checkAgainst(keys []statement.Key, form *templates.Form) *templates.CheckedReceipt {
	pasted := strings.TrimSpace(form.Values.Get("receipt"))
	if pasted == "" {
		form.Refuse("receipt", "receipt_missing")
		return nil
	}
	verifiers := statement.VerifiersOf(keys)
	signed, err := statement.Verify(pasted, verifiers)
	if err != nil {
		fault, _ := errors.AsType[statement.Fault](err) // our own keys are readable
		form.Refuse("receipt", phrase.ID("receipt_"+fault))
		if fault != statement.UnknownKey {
			form.Refuse("file", "receipt_use_original")
		}
		return nil
	}
	return &templates.CheckedReceipt{Text: signed.Text, KeyRetiredAt: keys[slices.Index(verifiers, signed.By)].RetiredAt}
}
