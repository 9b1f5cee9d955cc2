package staff

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/accounts"
	"github.com/doorstep-bot/doorstep/templates/console"
)

const (
	sessionCookie  = "doorstep_session"
	languageCookie = "doorstep_language"
)

type memberKey struct{}

func (s *server) setCookie(w http.ResponseWriter, name, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name:     name,
		Value:    value,
		Path:     s.root,
		MaxAge:   int(life.Seconds()),
		HttpOnly: true,
		Secure:   s.secure,
		SameSite: http.SameSiteLaxMode,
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

func memberOf(r *http.Request) accounts.Member {
	member, _ := r.Context().Value(memberKey{}).(accounts.Member)
	return member
}

func (s *server) signedIn(r *http.Request) (accounts.Member, error) {
	return s.Store.Accounts.SessionMember(r.Context(), secret.Token(cookie(r, sessionCookie)), s.Config.Server.StaffSession.Std())
}

// requireSession asks the store on every request, so that disabling an account ends its sessions at once.
func (s *server) requireSession(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		member, err := s.signedIn(r)
		switch {
		case errors.Is(err, store.ErrNotFound):
			s.signInFirst(s.exchange(w, r))
		case err != nil:
			s.Fail(w, r, err)
		default:
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), memberKey{}, member)))
		}
	})
}

// requireCodes lets someone whose password must have codes do nothing but set them up.
func (s *server) requireCodes(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		member := memberOf(r)
		switch {
		case !s.Config.SignIn.RequireTOTP, member.HasCodes, member.SingleSignOn:
			next.ServeHTTP(w, r)
		case r.Method == http.MethodPost:
			s.handleAnyPath(s.refuseWithoutCodes)(w, r)
		default:
			web.SeeOther(w, r, s.exchange(w, r).view.To("/account"))
		}
	})
}

func (s *server) require(role accounts.Role) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if member := memberOf(r); !member.May(role) {
				s.Render(w, r, http.StatusForbidden, console.Forbidden(s.exchange(w, r).view))
				return
			}
			next.ServeHTTP(w, r)
		})
	}
}

func (s *server) logout(x *exchange) error {
	if err := s.Store.Accounts.EndSession(x.ctx, secret.Token(cookie(x.r, sessionCookie))); err != nil {
		return err
	}
	s.setCookie(x.w, sessionCookie, "", -time.Second)
	return x.goTo(x.view.To("/login"))
}
