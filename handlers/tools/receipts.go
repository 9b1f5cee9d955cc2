package tools

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/statement"
	"github.com/doorstep-bot/doorstep/templates"
)

// The receipt of a data set with some thousands of files.
const maxReceiptBytes = 2 << 20

func (s *server) receiptKeys(w http.ResponseWriter, r *http.Request) {
	keys, err := s.Store.Keys.ReceiptKeys(r.Context())
	if err != nil {
		s.Fail(w, r, err)
		return
	}
	var lines strings.Builder
	for _, key := range keys {
		lines.WriteString(string(key.Verifier) + "\n")
	}
	w.Header().Set("Cache-Control", "no-cache")
	web.PlainText(w, http.StatusOK, lines.String())
}

func (s *server) receiptForm(w http.ResponseWriter, r *http.Request) {
	s.Render(w, r, http.StatusOK, templates.CheckReceipt(s.FormView(r), templates.Form{}, nil))
}

func (s *server) checkReceipt(w http.ResponseWriter, r *http.Request) {
	form, ok := s.ReadForm(w, r, maxReceiptBytes)
	if !ok {
		return
	}
	// The language menu sends the text again, and cannot send a file.
	if uploaded := uploadedText(r, "file"); uploaded != "" {
		form.Values.Set("receipt", uploaded)
	}
	keys, err := s.Store.Keys.ReceiptKeys(r.Context())
	if err != nil {
		s.Fail(w, r, err)
		return
	}
	checked := checkAgainst(keys, &form)
	if !form.OK() {
		s.Reject(w, r, http.StatusUnprocessableEntity, form, templates.CheckReceipt(s.FormView(r), form, nil))
		return
	}
	s.Render(w, r, http.StatusOK, templates.CheckReceipt(s.FormView(r), templates.Form{}, checked))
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
