package staff

import (
	"errors"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/go-chi/chi/v5"

	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
	"github.com/doorstep-bot/doorstep/templates/console"
)

func (s *server) account(x *exchange) error {
	x.view.Path = "/account"
	left, err := s.Store.Accounts.RecoveryCodesLeft(x.ctx, x.view.Member.Name)
	if err != nil {
		return err
	}
	account := console.Account{Required: s.Config.SignIn.RequireTOTP, RecoveryLeft: left, Key: secret.NewCodeKey()}
	// After a wrong code, the app must not have to scan again.
	if sent := secret.CodeKey(x.r.PostForm.Get("key")); sent.IsWellFormed() {
		account.Key = sent
	}
	return x.render(console.AccountPage(x.view, x.form, account))
}

func (s *server) refuseWithoutCodes(x *exchange) error {
	x.forbid("", "problem_codes_first")
	return s.account(x)
}

func (s *server) startCodes(x *exchange) error {
	if member := x.view.Member; member.HasCodes || member.SingleSignOn {
		return s.account(x)
	}
	key, session := secret.CodeKey(x.form.Values.Get("key")), secret.Token(cookie(x.r, sessionCookie))
	recovery, err := s.Store.Accounts.StartCodes(x.ctx, x.view.Member.Name, key, x.form.Values.Get("code"), session)
	if err != nil {
		return x.refuse(err, s.account)
	}
	lines := templates.Spell(recovery, func(code secret.RecoveryCode) string { return string(code) })
	x.view.Path = "/account"
	return x.render(console.Secret(x.view, phrase.New("staff_secret_recovery"), strings.Join(lines, "\n"), "/"))
}

func (s *server) stopCodes(x *exchange) error {
	name := x.view.Member.Name
	if err := s.useCode(x, name); err != nil {
		return err
	}
	return x.save(s.account, "/account", func() error { return s.Store.Accounts.StopCodes(x.ctx, name, x.actor()) })
}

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
