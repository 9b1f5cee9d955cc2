package staff

import (
	"errors"
	"net/http"
	"unicode/utf8"

	"github.com/go-chi/chi/v5"

	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates/console"
)

// SetupURL is the one-time link for an invitation.
func SetupURL(consoleURL string, token secret.Token) string {
	return consoleURL + Prefix + "/setup/" + string(token)
}

func (s *server) setupForm(x *exchange) error {
	name, err := s.Store.Accounts.Invitation(x.ctx, secret.Token(chi.URLParam(x.r, "link")))
	if errors.Is(err, store.ErrNotFound) {
		s.Refuse(x.w, x.r, http.StatusNotFound, "staff_spent_link")
		return nil
	}
	if err != nil {
		return err
	}
	return x.render(console.Setup(x.view, x.form, name))
}

func (s *server) setup(x *exchange) error {
	link, password := secret.Token(chi.URLParam(x.r, "link")), x.form.Values.Get("password")
	if length := utf8.RuneCountInString(password); length < secret.MinPasswordLength || length > secret.MaxPasswordLength {
		x.form.Refuse("password", "problem_password", phrase.Number("Least", secret.MinPasswordLength), phrase.Number("Most", secret.MaxPasswordLength))
	}
	// A stranger's made-up link is not worth a hash.
	if _, err := s.Store.Accounts.Invitation(x.ctx, link); err != nil || !x.form.OK() {
		return s.setupForm(x)
	}
	var hash secret.PasswordHash
	if err := s.membersHashing.Run(x.ctx, s.Client(x.r), func() { hash = secret.HashPassword(password) }); err != nil {
		return err
	}
	name, err := s.Store.Accounts.AcceptInvitation(x.ctx, link, x.form.Values.Get("name"), hash)
	if err != nil {
		return x.refuse(err, s.setupForm)
	}
	member, err := s.Store.Accounts.Member(x.ctx, name)
	if err != nil {
		return err
	}
	// A new password is no way round the account's codes.
	x.w.Header().Set("Referrer-Policy", "strict-origin")
	return s.afterPassword(x, member)
}
