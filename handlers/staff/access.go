package staff

import (
	"context"
	"errors"
	"slices"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/store/accounts"
	"github.com/doorstep-bot/doorstep/templates"
	"github.com/doorstep-bot/doorstep/templates/console"
)

func (s *server) people(x *exchange) error {
	x.view.Path = "/people"
	members, err := s.Store.Accounts.Members(x.ctx)
	if err != nil {
		return err
	}
	return x.render(console.People(x.view, x.form, members))
}

// someoneElse keeps the last administrator from locking everyone out.
func (x *exchange) someoneElse() string {
	name, err := accounts.CanonicalName(x.form.Values.Get("name"))
	if err != nil {
		x.form.Refuse("name", "problem_name")
	} else if name == x.view.Member.Name {
		x.form.Refuse("", "problem_own_account")
	}
	return name
}

func (s *server) invite(x *exchange) error {
	// Without a role, it is a new password link for someone in the list.
	var role accounts.Role
	invite := s.Store.Accounts.Invite
	if x.form.Values.Has("role") {
		invite = s.Store.Accounts.InviteNew
		role = web.Choice(&x.form, "role", accounts.Roles)
	}
	if !x.form.OK() {
		return s.people(x)
	}
	token, err := invite(x.ctx, x.form.Values.Get("name"), role, x.actor())
	if errors.Is(err, accounts.ErrNameTaken) {
		x.form.Refuse("name", "problem_member_exists")
		return s.people(x)
	}
	if err != nil {
		return x.refuse(err, s.people)
	}
	text := phrase.New("staff_secret_invitation", phrase.Span("Time", accounts.InvitationLife))
	return x.render(console.Secret(x.view, text, SetupURL(s.Config.ConsoleURL(), token), "/people"))
}

func (s *server) setRole(x *exchange) error {
	name, role := x.someoneElse(), web.Choice(&x.form, "role", accounts.Roles)
	return x.save(s.people, "/people", func() error { return s.Store.Accounts.SetRole(x.ctx, name, role, x.actor()) })
}

func (s *server) changeMember(change func(ctx context.Context, name string, by audit.By) error) handler {
	return func(x *exchange) error {
		name := x.someoneElse()
		return x.save(s.people, "/people", func() error { return change(x.ctx, name, x.actor()) })
	}
}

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
