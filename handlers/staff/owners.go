package staff

import (
	"errors"
	"net/http"
	"strings"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/desk"
	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates/console"
)

// vouch is proof of control by staff, for owners who cannot edit their DNS.
func (s *server) vouch(x *exchange) error {
	name, err := x.site()
	if err != nil {
		return err
	}
	token := strings.TrimPrefix(strings.TrimSpace(x.form.Values.Get("token")), proof.MetaName+"=")
	claim, err := s.Store.Owners.ProofByToken(x.ctx, name, proof.Token(token))
	if errors.Is(err, store.ErrNotFound) {
		x.form.Refuse("token", "problem_unknown_token")
	} else if err != nil {
		return err
	}
	by := audit.By{Actor: x.view.Member.Name, Reason: web.Text(&x.form, "seen", true, desk.MaxReasonLength)}
	return x.save(s.showSite, console.SitePath(name), func() error {
		return s.Store.Owners.RecordCheck(x.ctx, claim, proof.Staff, proof.Found, proof.Reply{}, by)
	})
}

// endLink takes an owner's link away, as after a sale.
func (s *server) endLink(x *exchange) error {
	name, err := x.site()
	if err != nil {
		return err
	}
	id, err := x.id()
	if err != nil {
		return err
	}
	link, err := s.Store.Owners.ProofByID(x.ctx, id)
	if err != nil || link.Site != name || !link.Valid(x.view.Now) {
		return errors.Join(err, store.ErrNotFound)
	}
	if x.r.Method == http.MethodGet {
		return x.render(console.EndLink(x.view, x.form, link))
	}
	by := x.by()
	if !x.form.OK() {
		return x.render(console.EndLink(x.view, x.form, link))
	}
	if err := s.Store.Owners.EndLink(x.ctx, name, id, by); err != nil {
		return err
	}
	return x.done(console.SitePath(name), "ended", 1)
}

// clearOwnerSettings removes the pause and the limits that an earlier owner has left behind.
func (s *server) clearOwnerSettings(x *exchange) error {
	name, err := x.site()
	if err != nil {
		return err
	}
	by := audit.By{Actor: x.view.Member.Name, Reason: web.Text(&x.form, "cleared", true, desk.MaxReasonLength)}
	return x.save(s.showSite, console.SitePath(name), func() error {
		return s.Store.Frontier.ChangeOwnerSettings(x.ctx, name, by, func(policy.OwnerSettings) (policy.OwnerSettings, error) { return policy.OwnerSettings{}, nil })
	})
}
