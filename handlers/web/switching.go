package web

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/templates"
)

// The language menu of a page with a form posts two things: the request that
// the page answered, and what is in the form now. That request is served again
// in the new language without being acted on, and the form is filled in.

// The largest form, with what its page carries along.
const maxSwitchBytes = 3 << 20

// languageSwitch is what the language menu has posted.
type languageSwitch struct {
	// posted is empty if the page answered a GET.
	posted url.Values
	// draft is what has been typed and not sent. It is empty if the page has no main form.
	draft url.Values
	// refusal is the sealed reason why the posted form was not acted on, if it had no mistake.
	refusal string
}

type switchKey struct{}

// switchOf returns nil unless the request only shows a page in another language.
func switchOf(r *http.Request) *languageSwitch {
	change, _ := r.Context().Value(switchKey{}).(*languageSwitch)
	return change
}

// SwitchLanguage turns what the language menu posts into the request that it stands for.
func (f *Front) SwitchLanguage(next http.Handler) http.Handler {
	switching := f.LargeInLane(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !f.parse(w, r, maxSwitchBytes) {
			return
		}
		change := readSwitch(r)
		again := change.request(r)
		if change.carriesNothing() {
			view := f.View(again)
			http.Redirect(w, r, view.Base+"/"+view.Tag+again.URL.RequestURI(), http.StatusSeeOther)
			return
		}
		KeepForBack(next).ServeHTTP(w, again)
	}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && r.URL.Query().Has(templates.Redisplay) {
			switching.ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func readSwitch(r *http.Request) *languageSwitch {
	refusal := r.PostForm.Get(templates.RefusalField)
	posted := takeCarried(r.PostForm)
	pasteChosenFile(r)
	return &languageSwitch{posted: posted, draft: r.PostForm, refusal: refusal}
}

// takeCarried removes what a page's form carries for the language menu, and returns the request in it.
func takeCarried(form url.Values) url.Values {
	form.Del(templates.RefusalField)
	posted := url.Values{}
	for name, values := range form {
		if original, isCarried := strings.CutPrefix(name, templates.PostedPrefix); isCarried {
			posted[original] = values
			form.Del(name)
		}
	}
	return posted
}

// request has a body of its own, so that the route's limits hold for it.
func (s *languageSwitch) request(r *http.Request) *http.Request {
	again := r.Clone(context.WithValue(r.Context(), switchKey{}, s))
	query := r.URL.Query()
	query.Del(templates.Redisplay)
	again.URL.RawQuery = query.Encode()
	if len(s.posted) == 0 {
		again.Method = http.MethodGet
	}
	body := s.posted.Encode()
	again.Body, again.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
	again.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	again.Form, again.PostForm, again.MultipartForm = nil, nil, nil
	return again
}

// tokenFields are in a form before anything is typed.
var tokenFields = []string{templates.OnceField, templates.TicketField, templates.UndoField}

// carriesNothing is true where a link would have done as well. That gives an address that can be reloaded and kept.
func (s *languageSwitch) carriesNothing() bool {
	for name, values := range s.draft {
		if !slices.Contains(tokenFields, name) && len(distinct(values)) > 0 {
			return false
		}
	}
	return len(s.posted) == 0 && s.refusal == ""
}

// refusal is a fault that reading the form again would not bring back, such as a failure to save.
type refusal struct {
	Field   string
	Message phrase.Phrase
}

// noteRefusal lets the language menu carry the form's fault, if it has one.
func (x *Exchange) noteRefusal() {
	if x.Form.OK() {
		return
	}
	fault := x.Form.Faults[0]
	text, _ := json.Marshal(refusal{Field: fault.Field, Message: fault.Message}) // it is plain data
	x.refusal = x.front.Sealer().Seal(string(text))
}

// repeatRefusal gives the form the fault that its page showed before the language was changed.
func (x *Exchange) repeatRefusal(change *languageSwitch) {
	var earlier refusal
	text, err := x.front.Sealer().Open(change.refusal)
	if err == nil && json.Unmarshal([]byte(text), &earlier) == nil {
		x.Form.Refuse(earlier.Field, earlier.Message.ID, earlier.Message.Args...)
	}
}
