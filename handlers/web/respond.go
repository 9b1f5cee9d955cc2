package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/doorstep-bot/doorstep/internal/data/export"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/pages"
	"github.com/doorstep-bot/doorstep/templates"
)

// HTML is the content type of a page.
const HTML = "text/html; charset=utf-8"

// WantsJSON reports whether the client asked for JSON rather than a page.
func WantsJSON(r *http.Request) bool {
	accept := r.Header.Get("Accept")
	return strings.Contains(accept, "application/json") && !strings.HasPrefix(accept, "text/html")
}

// JSON sends a value.
func JSON[Body any](w http.ResponseWriter, status int, body Body) {
	setJSONHeaders(w)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}

func setJSONHeaders(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Vary", "Accept")
}

const keptForBack = "private, max-age=0"

// KeepForBack lets the browser show a page again on Back, with what was typed
// into it and without sending a form twice. No shared cache may keep it.
func KeepForBack(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", keptForBack)
		next.ServeHTTP(w, r)
	})
}

// Render sends a page, which is not to be stored unless KeepForBack came first.
func (f *Front) Render(w http.ResponseWriter, r *http.Request, status int, page templ.Component) {
	var body bytes.Buffer
	if err := page.Render(r.Context(), &body); err != nil {
		http.Error(w, http.StatusText(http.StatusInternalServerError), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", HTML)
	if w.Header().Get("Cache-Control") == "" {
		w.Header().Set("Cache-Control", "no-store")
	}
	w.Header().Set("Vary", "Accept, Accept-Language")
	w.Header().Set("X-Robots-Tag", "noindex")
	w.WriteHeader(status)
	_, _ = w.Write(body.Bytes()) // the visitor has gone
}

// Reject answers a form that has faults: in JSON, or with the page that shows them.
func (f *Front) Reject(w http.ResponseWriter, r *http.Request, status int, form templates.Form, page templ.Component) {
	if WantsJSON(r) {
		JSON(w, status, map[string][]templates.Fault{"errors": form.Faults})
		return
	}
	f.Render(w, r, status, page)
}

// Refuse sends the error page whose messages start with code.
func (f *Front) Refuse(w http.ResponseWriter, r *http.Request, status int, code phrase.ID, args ...phrase.Arg) {
	view := f.View(r)
	view.Query = r.URL.Query().Encode()
	form := templates.Form{Faults: []templates.Fault{{Code: string(code)}}}
	f.Reject(w, r, status, form, templates.Error(view, view.T(code+"_title"), view.T(code+"_text", args...)))
}

// NotFound is the page for an unknown address.
func (f *Front) NotFound(w http.ResponseWriter, r *http.Request) {
	f.Refuse(w, r, http.StatusNotFound, "not_found")
}

// WrongMethod is the page for a known address with another method.
func (f *Front) WrongMethod(w http.ResponseWriter, r *http.Request) {
	f.Refuse(w, r, http.StatusMethodNotAllowed, "method")
}

// Fail answers an error from the store or a lane.
func (f *Front) Fail(w http.ResponseWriter, r *http.Request, err error) {
	switch {
	case errors.Is(err, store.ErrNotFound):
		f.NotFound(w, r)
	case errors.Is(err, ErrBusy):
		w.Header().Set("Retry-After", "60")
		f.Refuse(w, r, http.StatusServiceUnavailable, "busy")
	default:
		f.LogFailure(r, err)
		f.Refuse(w, r, http.StatusServiceUnavailable, "unavailable")
	}
}

// LogFailure logs nothing of the request itself: its path may hold a private link.
func (f *Front) LogFailure(r *http.Request, err error) {
	if r.Context().Err() == nil {
		f.Log.Error("a request failed", "error", err)
	}
}

// TooMany adds to a form that a limit was reached, and returns the status for it.
func TooMany(w http.ResponseWriter, form *templates.Form, wait time.Duration) int {
	return RefuseFor(w, form, "too_many_requests", wait)
}

// RefuseFor tells the client how long to wait, in the form and in Retry-After, and returns the status for it.
func RefuseFor(w http.ResponseWriter, form *templates.Form, message phrase.ID, wait time.Duration) int {
	w.Header().Set("Retry-After", strconv.Itoa(int((wait+time.Second-1)/time.Second)))
	form.Refuse("", message, phrase.Span("Time", (wait+time.Minute-1).Truncate(time.Minute)))
	return http.StatusTooManyRequests
}

// SeeOther sends the browser on after a form.
func SeeOther(w http.ResponseWriter, r *http.Request, to templ.SafeURL) {
	http.Redirect(w, r, string(to), http.StatusSeeOther)
}

// MaxFormBytes is the limit on a form's body, unless its page states another.
const MaxFormBytes = 64 << 10

// ReadForm reads a posted form of up to limit bytes, in memory. If it cannot,
// it has answered the request.
func (f *Front) ReadForm(w http.ResponseWriter, r *http.Request, limit int64) (templates.Form, bool) {
	if !f.parse(w, r, limit) {
		return templates.Form{}, false
	}
	takeCarried(r.PostForm) // only the language menu has a use for it
	return templates.Form{Values: r.PostForm}, true
}

func (f *Front) parse(w http.ResponseWriter, r *http.Request, limit int64) bool {
	return f.readBody(w, r, limit, func(r *http.Request) error { return parseForm(r, limit) })
}

// readBody has answered the request if it returns false.
func (f *Front) readBody(w http.ResponseWriter, r *http.Request, limit int64, read func(*http.Request) error) bool {
	r.Body = http.MaxBytesReader(w, r.Body, limit)
	var err error = &http.MaxBytesError{Limit: limit}
	if r.ContentLength <= limit {
		err = read(r)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		f.Refuse(w, r, http.StatusRequestEntityTooLarge, "too_large", phrase.Bytes("Size", limit))
		return false
	}
	if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		f.Refuse(w, r, http.StatusBadRequest, "bad_request")
		return false
	}
	return true
}

func parseForm(r *http.Request, limit int64) error {
	if err := r.ParseForm(); err != nil {
		return err
	}
	return r.ParseMultipartForm(limit)
}

// BulkTime is how long an import or an export may take.
const BulkTime = 15 * time.Minute

// AllowTime replaces the server's usual time limits for one request.
func AllowTime(w http.ResponseWriter, length time.Duration) {
	control, deadline := http.NewResponseController(w), time.Now().Add(length)
	// Where deadlines are not supported there are none to move.
	_ = control.SetReadDeadline(deadline)
	_ = control.SetWriteDeadline(deadline)
}

// Attach makes the response a download.
func Attach(w http.ResponseWriter, fileName string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Content-Disposition", `attachment; filename="`+fileName+`"`)
	w.Header().Set("Cache-Control", "no-store")
}

// PlainText sends a short text.
func PlainText(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text) // the client has gone
}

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
