package staff

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/templates/console"
)

func (s *server) signInFirst(x *exchange) {
	if x.r.Method != http.MethodPost || x.r.ContentLength == 0 || x.view.Path == "/logout" {
		var back string
		if x.r.Method == http.MethodGet && x.view.Path != "/" {
			back = x.r.URL.RequestURI()
		}
		web.SeeOther(x.w, x.r, x.view.To("/login", "next", back))
		return
	}
	s.handleAnyPath(s.carry)(x.w, x.r)
}

func (s *server) carry(x *exchange) error {
	sent := x.form.Values
	x.form.Values, x.status = url.Values{}, http.StatusForbidden
	if x.view.Path == uploadPath {
		x.form.Refuse("", "problem_session_upload")
		x.view.Query.Set("next", uploadPath)
		return s.loginForm(x)
	}
	x.form.Values = url.Values{console.CarriedPath: {x.view.Path}, console.CarriedForm: {sent.Encode()}}
	return s.loginForm(x)
}

func carriedIn(x *exchange) console.Carried {
	path := x.form.Values.Get(console.CarriedPath)
	values, err := url.ParseQuery(x.form.Values.Get(console.CarriedForm))
	// A link must not be able to make a sign-in do something.
	if x.r.Method != http.MethodPost || err != nil || !isConsolePath(path) || strings.HasPrefix(path, "/login") {
		return console.Carried{}
	}
	return console.Carried{Path: path, Values: values}
}

// deliver serves the carried form as if the new session had sent it.
func (s *server) deliver(x *exchange, carried console.Carried, session secret.Token) error {
	unrouted := context.WithValue(x.ctx, chi.RouteCtxKey, nil)
	again, err := http.NewRequestWithContext(unrouted, http.MethodPost, "/", strings.NewReader(carried.Values.Encode()))
	if err != nil {
		return err
	}
	again.URL.Path, again.Host, again.RemoteAddr, again.Header = carried.Path, x.r.Host, x.r.RemoteAddr, x.r.Header.Clone()
	again.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	again.Header.Set("Cookie", sessionCookie+"="+string(session))
	s.router.ServeHTTP(x.w, again)
	return nil
}
