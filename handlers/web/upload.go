package web

import (
	"io"
	"net/http"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/statement"
	"github.com/doorstep-bot/doorstep/templates"
)

// PasteChosenReceipt moves the text of an uploaded receipt to the field for pasting, since no page can have a file chosen.
func PasteChosenReceipt(r *http.Request) {
	if text := chosenText(r); text != "" {
		r.PostForm.Set("receipt", text)
	}
}

// pasteChosenFile does that for whichever form the language menu has posted. A list is added to what was pasted.
func pasteChosenFile(r *http.Request) {
	if r.URL.Path != templates.BulkPath {
		PasteChosenReceipt(r)
	} else if text := chosenText(r); text != "" {
		r.PostForm.Set("site", strings.TrimSpace(r.PostForm.Get("site")+"\n"+text))
	}
}

func chosenText(r *http.Request) string {
	file, _, err := r.FormFile(FileField)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(file) // it is in memory
	return strings.TrimSpace(strings.ToValidUTF8(statement.AsWritten(string(content)), "\uFFFD"))
}
