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

func (s *server) receiptKeys(x *web.Exchange) error {
	keys, err := s.Store.Keys.ReceiptKeys(x.Ctx)
	if err != nil {
		return err
	}
	var lines strings.Builder
	for _, key := range keys {
		lines.WriteString(string(key.Verifier) + "\n")
	}
	x.W.Header().Set("Cache-Control", "no-cache")
	web.PlainText(x.W, http.StatusOK, lines.String())
	return nil
}

func (s *server) receiptForm(x *web.Exchange) error {
	return x.Show(templates.CheckReceipt(x.View(), templates.Form{}, nil))
}

func (s *server) checkReceipt(x *web.Exchange) error {
	// The language menu sends the text again, and cannot send a file.
	if uploaded := uploadedText(x.R, "file"); uploaded != "" {
		x.Form.Values.Set("receipt", uploaded)
	}
	keys, err := s.Store.Keys.ReceiptKeys(x.Ctx)
	if err != nil {
		return err
	}
	checked := checkAgainst(keys, &x.Form)
	if !x.Form.OK() {
		return x.Reject(templates.CheckReceipt(x.View(), x.Form, nil))
	}
	return x.Show(templates.CheckReceipt(x.View(), templates.Form{}, checked))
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
