package web

import (
	"cmp"
	"context"
	"net/http"

	"github.com/doorstep-bot/doorstep/internal/data/export"
	"github.com/doorstep-bot/doorstep/store/pages"
)

// SendPages streams an export. A failure on the way cuts the connection, so that the start cannot pass for the whole.
func (f *Front) SendPages(w http.ResponseWriter, r *http.Request, format export.Format, wanted pages.Selection) {
	AllowTime(w, BulkTime)
	Attach(w, cmp.Or(wanted.Site.InFileName(), "pages")+"."+string(format))
	w.Header().Set("Content-Type", "application/octet-stream")
	if _, err := export.Pages(context.WithoutCancel(r.Context()), w, format, f.Store, wanted); err != nil {
		f.LogFailure(r, err)
		panic(http.ErrAbortHandler)
	}
}
