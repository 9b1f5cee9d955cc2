package webtest

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	"github.com/doorstep-bot/doorstep/internal/testbed/openapi"
	"github.com/doorstep-bot/doorstep/templates"
)

// documents are kept by their text, so that each schema is compiled once for all tests.
var documents sync.Map

// Description returns the OpenAPI document that a handler serves, or nil if it has none.
func (r *Rig) Description(handler http.Handler) *openapi.Document {
	r.Helper()
	served := httptest.NewRecorder()
	handler.ServeHTTP(served, httptest.NewRequest(http.MethodGet, "/openapi.json", nil))
	if served.Code != http.StatusOK {
		return nil
	}
	text := served.Body.String()
	known, found := documents.Load(text)
	if !found {
		known, _ = documents.LoadOrStore(text, openapi.Parse(r, text))
	}
	return known.(*openapi.Document)
}

// heldToDescription checks each of a handler's answers against its OpenAPI document.
func (r *Rig) heldToDescription(handler http.Handler) http.Handler {
	document := r.Description(handler)
	if document == nil {
		return handler
	}
	check := r.Front.StripLanguage(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		answer := w.(*httptest.ResponseRecorder)
		op, found := document.Find(strings.Replace(request.Method, http.MethodHead, http.MethodGet, 1), request.URL.Path)
		// What the language menu posts stands for another request.
		if found && !request.URL.Query().Has(templates.Redisplay) {
			document.CheckAnswer(r, op, answer.Code, answer.Header().Get("Content-Type"), answer.Body.String())
		}
	}))
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		handler.ServeHTTP(w, request)
		check.ServeHTTP(w, request)
	})
}
