package staff

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/doorstep-bot/doorstep/internal/secret"
	"github.com/doorstep-bot/doorstep/internal/web"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates/console"
)

const (
	sessionCookie  = "doorstep_session"
	languageCookie = "doorstep_language"
)

type memberKey struct{}

func (s *server) setCookie(w http.ResponseWriter, name, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: s.root, MaxAge: int(life.Seconds()), HttpOnly: true, Secure: s.secure, SameSite: http.SameSiteLaxMode,
	})
}

func cookie(r *http.Request, name string) string {
	if found, err := r.Cookie(name); err == nil {
		return found.Value
	}
	return ""
}

func (s *server) chooseLanguage(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		printer := s.Frame.Catalog.Named(r.URL.Query().Get("lang"))
		if printer != nil {
			s.setCookie(w, languageCookie, printer.Tag, 365*24*time.Hour)
		} else {
			printer = s.Frame.Catalog.Named(cookie(r, languageCookie))
		}
		if printer != nil {
			r = web.InLanguage(r, printer)
		}
		next.ServeHTTP(w, r)
	})
}

// require asks the store on every request, so that disabling an account ends its sessions at once.
func (s *server) require(role store.Role) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			member, err := s.Store.SessionMember(r.Context(), secret.Token(cookie(r, sessionCookie)))
			r = r.WithContext(context.WithValue(r.Context(), memberKey{}, member))
			switch {
			case errors.Is(err, store.ErrNotFound):
				view, back := s.exchange(w, r).view, ""
				if r.Method == http.MethodGet && view.Path != "/" {
					back = r.URL.RequestURI()
				}
				web.SeeOther(w, r, view.To("/login", "next", back))
			case err != nil:
				s.Fail(w, r, err)
			case !member.May(role):
				s.Render(w, r, http.StatusForbidden, console.Forbidden(s.exchange(w, r).view))
			default:
				next.ServeHTTP(w, r)
			}
		})
	}
}

func (s *server) logout(x *exchange) error {
	if err := s.Store.EndSession(x.ctx, secret.Token(cookie(x.r, sessionCookie))); err != nil {
		return err
	}
	s.setCookie(x.w, sessionCookie, "", -time.Second)
	web.SeeOther(x.w, x.r, x.view.To("/login"))
	return nil
}
