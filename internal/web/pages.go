package web

import (
	"cmp"
	"context"
	"net/http"

	"github.com/doorstep-bot/doorstep/internal/archive"
	"github.com/doorstep-bot/doorstep/store"
)

// SendPages streams an export. A failure on the way cuts the connection, so that the start cannot pass for the whole.
func (f *Front) SendPages(w http.ResponseWriter, r *http.Request, format archive.Format, wanted store.Selection) {
	AllowTime(w, BulkTime)
	Attach(w, cmp.Or(wanted.Site.InFileName(), "pages")+"."+string(format))
	w.Header().Set("Content-Type", "application/octet-stream")
	if _, err := archive.Export(context.WithoutCancel(r.Context()), w, format, f.Store, wanted); err != nil {
		f.LogFailure(r, err)
		panic(http.ErrAbortHandler)
	}
}
