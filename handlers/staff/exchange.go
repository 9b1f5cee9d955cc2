package staff

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"
	"github.com/go-chi/chi/v5"

	"github.com/doorstep-bot/doorstep/internal/phrase"
	"github.com/doorstep-bot/doorstep/internal/web"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
	"github.com/doorstep-bot/doorstep/templates/console"
)

// exchange is one request to the console. Its form holds what was posted, or
// else the query.
type exchange struct {
	w      http.ResponseWriter
	r      *http.Request
	ctx    context.Context
	front  *web.Front
	view   console.View
	form   templates.Form
	status int
}

// The messages that a redirect may ask to have shown.
var confirmations = []string{"saved", "approved", "rejected", "asked", "excluded", "lifted", "imported", "ended"}

func (s *server) exchange(w http.ResponseWriter, r *http.Request) *exchange {
	query := r.URL.Query()
	member, _ := r.Context().Value(memberKey{}).(store.Member)
	view := console.View{View: s.View(r), Member: member, Root: s.root, Sheet: s.sheet, Path: "/" + strings.TrimPrefix(r.URL.Path, "/"), Query: query}
	if done := query.Get("done"); slices.Contains(confirmations, done) {
		number, _ := strconv.Atoi(query.Get("n"))
		view.Done = phrase.New(phrase.ID("staff_done_"+done), phrase.Text("Number", strconv.Itoa(number)))
	}
	return &exchange{w: w, r: r, ctx: r.Context(), front: s.Front, view: view, form: templates.Form{Values: r.URL.Query()}}
}

func (s *server) handle(serve func(*exchange) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		x := s.exchange(w, r)
		// An upload is read by its own handler, as a stream.
		if r.Method == http.MethodPost && x.view.Path != "/exclusions/import" {
			var ok bool
			if x.form, ok = s.ReadForm(w, r, maxFormBytes); !ok {
				return
			}
		}
		if err := serve(x); err != nil {
			s.Fail(w, r, err)
		}
	}
}

// render sends a page, with a status that says whether its form has faults.
func (x *exchange) render(page templ.Component) error {
	switch {
	case x.status != 0:
	case x.form.OK():
		x.status = http.StatusOK
	default:
		x.status = http.StatusUnprocessableEntity
	}
	x.front.Render(x.w, x.r, x.status, page)
	return nil
}

// done sends the browser on to a page that confirms what happened.
func (x *exchange) done(path, confirmation string, number int64) error {
	web.SeeOther(x.w, x.r, x.view.To(path, "done", confirmation, "n", strconv.FormatInt(number, 10)))
	return nil
}

func (x *exchange) actor() store.By { return store.By{Actor: x.view.Member.Name} }

// by requires the reason that goes in the audit log.
func (x *exchange) by() store.By {
	return store.By{Actor: x.view.Member.Name, Reason: web.Text(&x.form, "why", true, maxReasonLength)}
}

func (x *exchange) id() (int64, error) {
	id, err := strconv.ParseInt(chi.URLParam(x.r, "id"), 10, 64)
	if err != nil {
		return 0, errors.Join(store.ErrNotFound, err)
	}
	return id, nil
}

// after is a list's numeric cursor, 0 at its start.
func (x *exchange) after() int64 {
	after, _ := strconv.ParseInt(x.view.Query.Get("after"), 10, 64)
	return max(after, 0)
}

// onePage trims a list that was asked for with one row to spare, and returns
// the cursor of the next page if that row came.
func onePage[Row any](rows []Row, cursorOf func(last Row) string) ([]Row, string) {
	if len(rows) <= rowsPerPage {
		return rows, ""
	}
	return rows[:rowsPerPage], cursorOf(rows[rowsPerPage-1])
}

// save shows the form again if it has faults, and otherwise makes a change and
// goes on to path.
func (x *exchange) save(again func(*exchange) error, path string, change func() error) error {
	if !x.form.OK() {
		return again(x)
	}
	if err := change(); err != nil {
		return err
	}
	return x.done(path, "saved", 0)
}
