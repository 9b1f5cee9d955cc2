package staff

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/doorstep-bot/doorstep/internal/secret"
	"github.com/doorstep-bot/doorstep/internal/web"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates/console"
)

// A browser that has signed in gets a mark. It opens nothing, but gives that browser tries of its own.
const (
	markCookie = "doorstep_known"
	markLife   = 365 * 24 * time.Hour
)

func (s *server) loginForm(x *exchange) error { return x.render(console.Login(x.view, x.form)) }

func (s *server) login(x *exchange) error {
	name, _ := store.CanonicalName(x.form.Values.Get("name")) // a bad name is simply unknown
	member, err := s.Store.Member(x.ctx, name)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	try := attempt{client: s.Client(x.r), name: name}
	hashing := s.strangersHashing
	if mark := cookie(x.r, markCookie); member.Password.Gave(mark) {
		try.mark, hashing = mark, s.membersHashing
	}
	// The attempt is counted first, so that parallel guesses cannot slip past the limit.
	refund, wait := s.guesses.count(try)
	if wait > 0 {
		x.status = web.TooMany(x.w, &x.form, wait)
		return s.loginForm(x)
	}
	var matches bool
	err = hashing.Run(x.ctx, try.client, func() { matches = member.Password.Matches(x.form.Values.Get("password")) })
	if err != nil {
		refund()
		return err
	}
	if !matches || member.Disabled {
		x.form.Refuse("password", "problem_sign_in")
		x.status = http.StatusForbidden
		return s.loginForm(x)
	}
	refund()
	return s.startSession(x, name, member.Password)
}

func (s *server) startSession(x *exchange, name string, password secret.PasswordHash) error {
	life := s.Config.Server.StaffSession.Std()
	token, err := s.Store.StartSession(x.ctx, name, life)
	if err != nil {
		return err
	}
	s.setCookie(x.w, sessionCookie, string(token), life)
	s.setCookie(x.w, markCookie, password.NewMark(), markLife)
	next := x.view.Query.Get("next")
	if !strings.HasPrefix(next, "/") || strings.Contains(next, "..") || strings.Contains(next, `\`) {
		next = "/"
	}
	web.SeeOther(x.w, x.r, templ.SafeURL(s.root+next))
	return nil
}
