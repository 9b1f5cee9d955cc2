package staff

import (
	"slices"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/store/accounts"
	"github.com/doorstep-bot/doorstep/templates"
	"github.com/doorstep-bot/doorstep/templates/console"
)

func (s *server) tokens(x *exchange) error {
	tokens, err := s.Store.Accounts.Tokens(x.ctx)
	if err != nil {
		return err
	}
	last, err := s.Store.Exclusions.LastChange(x.ctx)
	if err != nil {
		return err
	}
	return x.render(console.Tokens(x.view, x.form, tokens, last))
}

func (s *server) createToken(x *exchange) error {
	isUnticked := func(grant accounts.Grant) bool { return !slices.Contains(x.form.Values["grants"], string(grant)) }
	grants := slices.DeleteFunc(slices.Clone(accounts.Grants), isUnticked)
	if len(grants) == 0 {
		x.form.Refuse("grants", "problem_choose")
	}
	bot := x.chosenBot()
	if !x.form.OK() {
		return s.tokens(x)
	}
	token, err := s.Store.Accounts.CreateToken(x.ctx, x.form.Values.Get("name"), bot, grants, x.actor())
	if err != nil {
		return x.refuse(err, s.tokens)
	}
	return x.render(console.Secret(x.view, phrase.New("staff_secret_token"), string(token), "/tokens"))
}

func (s *server) revokeToken(x *exchange) error {
	name, err := accounts.CanonicalName(x.form.Values.Get("name"))
	if err != nil {
		return x.refuse(err, s.tokens)
	}
	return x.save(s.tokens, "/tokens", func() error { return s.Store.Accounts.RevokeToken(x.ctx, name, x.actor()) })
}

// chosenBot returns the name of the bot that the form names, if it names one.
func (x *exchange) chosenBot() string {
	if x.form.Values.Get(templates.BotField) == "" {
		return ""
	}
	return web.Choice(&x.form, templates.BotField, x.view.Policy.BotNames())
}
