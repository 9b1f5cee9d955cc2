package staff

import (
	"errors"
	"net/http"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates/console"
)

// vouch is proof of control by staff, for owners who cannot edit their DNS.
func (s *server) vouch(x *exchange) error {
	token := strings.TrimPrefix(strings.TrimSpace(x.form.Values.Get("token")), proof.MetaName+"=")
	claim, err := s.Store.Owners.ProofByToken(x.ctx, x.site, proof.Token(token))
	if errors.Is(err, store.ErrNotFound) {
		x.form.Refuse("token", "problem_unknown_token")
	} else if err != nil {
		return err
	}
	by := x.byReasonIn("seen", true)
	return x.save(s.showSite, console.SitePath(x.site), func() error {
		return s.Store.Owners.RecordCheck(x.ctx, claim, proof.Staff, proof.Found, proof.Reply{}, by)
	})
}

// endLink takes an owner's link away, as after a sale.
func (s *server) endLink(x *exchange) error {
	link, err := s.Store.Owners.ProofByID(x.ctx, x.id)
	if err != nil || link.Site != x.site || !link.Valid(x.view.Now) {
		return errors.Join(err, store.ErrNotFound)
	}
	if x.r.Method == http.MethodGet {
		return x.render(console.EndLink(x.view, x.form, link))
	}
	by := x.by()
	if !x.form.OK() {
		return x.render(console.EndLink(x.view, x.form, link))
	}
	if err := s.Store.Owners.EndLink(x.ctx, x.site, x.id, by); err != nil {
		return err
	}
	return x.done(console.SitePath(x.site), "ended", 1)
}

// clearOwnerSettings removes the pause and the limits that an earlier owner has left behind.
func (s *server) clearOwnerSettings(x *exchange) error {
	by := x.byReasonIn("cleared", true)
	toNone := func(policy.OwnerSettings) (policy.OwnerSettings, error) { return policy.OwnerSettings{}, nil }
	return x.save(s.showSite, console.SitePath(x.site), func() error {
		return s.Store.Frontier.ChangeOwnerSettings(x.ctx, x.site, by, toNone)
	})
}
