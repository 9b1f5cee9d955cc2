package staff

import (
	"errors"
	"slices"
	"strconv"

	"github.com/doorstep-bot/doorstep/internal/phrase"
	"github.com/doorstep-bot/doorstep/internal/web"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates/console"
)

// refusedName turns an error about the name field into a fault.
func (x *exchange) refusedName(err error) bool {
	switch {
	case errors.Is(err, store.ErrBadName):
		x.form.Refuse("name", "problem_name")
	case errors.Is(err, store.ErrNameTaken):
		x.form.Refuse("name", "problem_name_taken")
	}
	return !x.form.OK()
}

func (s *server) people(x *exchange) error {
	members, err := s.Store.Members(x.ctx)
	if err != nil {
		return err
	}
	return x.render(console.People(x.view, x.form, members))
}

// someoneElse keeps the last administrator from locking everyone out.
func (x *exchange) someoneElse() string {
	name, err := store.CanonicalName(x.form.Values.Get("name"))
	if !x.refusedName(err) && name == x.view.Member.Name {
		x.form.Refuse("", "problem_own_account")
	}
	return name
}

func (s *server) invite(x *exchange) error {
	var role store.Role
	if x.form.Values.Has("role") {
		x.someoneElse()
		role = web.Choice(&x.form, "role", store.Roles)
	}
	if !x.form.OK() {
		return s.people(x)
	}
	token, err := s.Store.Invite(x.ctx, x.form.Values.Get("name"), role, x.actor())
	if x.refusedName(err) {
		return s.people(x)
	}
	if err != nil {
		return err
	}
	text := phrase.New("staff_secret_invitation", phrase.Span("Time", store.InvitationLife))
	return x.render(console.Secret(x.view, text, SetupURL(s.Config.ConsoleURL(), token), "/people"))
}

func (s *server) setRole(x *exchange) error {
	name, role := x.someoneElse(), web.Choice(&x.form, "role", store.Roles)
	return x.save(s.people, "/people", func() error { return s.Store.SetRole(x.ctx, name, role, x.actor()) })
}

func (s *server) disable(x *exchange) error {
	name := x.someoneElse()
	return x.save(s.people, "/people", func() error { return s.Store.DisableMember(x.ctx, name, x.actor()) })
}

func (s *server) tokens(x *exchange) error {
	tokens, err := s.Store.Tokens(x.ctx)
	if err != nil {
		return err
	}
	last, err := s.Store.LastChange(x.ctx)
	if err != nil {
		return err
	}
	return x.render(console.Tokens(x.view, x.form, tokens, last))
}

func (s *server) createToken(x *exchange) error {
	grants := slices.DeleteFunc(slices.Clone(store.Grants), func(grant store.Grant) bool { return !slices.Contains(x.form.Values["grants"], string(grant)) })
	if len(grants) == 0 {
		x.form.Refuse("grants", "problem_choose")
		return s.tokens(x)
	}
	token, err := s.Store.CreateToken(x.ctx, x.form.Values.Get("name"), grants, x.actor())
	if x.refusedName(err) {
		return s.tokens(x)
	}
	if err != nil {
		return err
	}
	return x.render(console.Secret(x.view, phrase.New("staff_secret_token"), string(token), "/tokens"))
}

func (s *server) revokeToken(x *exchange) error {
	name, err := store.CanonicalName(x.form.Values.Get("name"))
	x.refusedName(err)
	return x.save(s.tokens, "/tokens", func() error { return s.Store.RevokeToken(x.ctx, name, x.actor()) })
}

func (s *server) audit(x *exchange) error {
	entries, err := s.Store.AuditLog(x.ctx, x.after(), rowsPerPage+1)
	if err != nil {
		return err
	}
	entries, cursor := onePage(entries, func(last store.AuditEntry) string { return strconv.FormatInt(last.ID, 10) })
	return x.render(console.Audit(x.view, entries, cursor))
}
