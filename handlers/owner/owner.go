// Package owner serves the pages on which someone proves control of a site, and then acts on it.
package owner

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/process"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
)

type server struct {
	*web.Front
	checks *web.Limiter[checker]
	// These bound the work on stored pages, however many links ask for it.
	searches, downloads *web.Lane
}

// Routes adds the owners' pages to the public ones.
func Routes(front *web.Front, r chi.Router) {
	s := &server{
		Front:     front,
		checks:    web.NewLimiter[checker](promptChecksPerClient, policy.Day, front.Store.Now),
		searches:  web.NewLane(process.HalfTheCores(), 1),
		downloads: web.NewLane(downloadsAtOnce, downloadsPerClient),
	}
	once := s.OnlyOnce(web.MaxFormBytes)

	start := r.With(s.SameOrigin, web.KeepForBack)
	start.Get("/owner", s.Handle(s.ownerForm))
	start.With(once).Post("/owner", s.Handle(s.startProof))

	private := r.With(s.PrivateLink)
	private.Get("/owner/{link}", s.Handle(s.showOwner))
	private.With(web.KeepForBack, once).Post("/owner/{link}", s.Handle(s.actAsOwner))
	private.Get("/owner/{link}/pages", s.Handle(s.withPages(s.listPages)))
	private.With(s.InLane(s.downloads)).Get("/owner/{link}/pages.jsonl", s.Handle(s.withPages(s.downloadPages)))
	private.Get("/owner/feed/{key}", s.Handle(s.ownerFeed))
}

func (s *server) ownerForm(x *web.Exchange) error {
	return x.Show(templates.OwnerStart(x.View(), web.PrefilledSite(x.Form), site.Rule{}))
}

func (s *server) startProof(x *web.Exchange) error {
	folder, err := s.stoppedFolderAt(x.Ctx, x.Form.Values.Get("site"))
	if err != nil {
		return err
	}
	// A link is for a whole site, which a tenant cannot prove.
	if folder.Path != "" && !web.WantsJSON(x.R) {
		x.Form.Values.Set("site", folder.Site.Unicode())
		return x.Reject(templates.OwnerStart(x.View(), x.Form, folder))
	}
	home, link := web.OneSite(&x.Form), web.LinkFor(x.Form)
	x.Save(s.ToolLimit, 1, func() error { return s.Store.Owners.StartProof(x.Ctx, home, link) })
	if !x.Form.OK() {
		return x.Reject(templates.OwnerStart(x.View(), x.Form, site.Rule{}))
	}
	return x.Created("owner_url", "/owner/"+string(link))
}

// stoppedFolderAt returns the zero rule unless a folder around the address is stopped, and its site is not.
func (s *server) stoppedFolderAt(ctx context.Context, typed string) (site.Rule, error) {
	asked, err := site.ParseRule(site.ScopePrefix, typed)
	if err != nil {
		return site.Rule{}, nil //nolint:nilerr // the form says what is wrong with it
	}
	stopped, _, err := s.Store.Exclusions.OptOutAround(ctx, asked)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return site.Rule{}, err
	}
	if !proof.InFolder(stopped) {
		return site.Rule{}, nil
	}
	return stopped, nil
}

// ownerOf returns what the request's private link may do.
func (s *server) ownerOf(r *http.Request) (*templates.Owner, error) {
	claim, err := s.Store.Owners.ProofByLink(r.Context(), web.LinkOf(r))
	if err != nil {
		return nil, err
	}
	owner, err := s.ownerWith(r, claim)
	if err != nil || !owner.Proved {
		return owner, err
	}
	return owner, s.Desk.NoteUse(r.Context(), claim)
}

// ownerWith is the one place that decides which site a proof may act on: its
// own, or a subdomain that it covers.
func (s *server) ownerWith(r *http.Request, claim *proof.Proof) (*templates.Owner, error) {
	claim, err := s.Desk.Recheck(r.Context(), claim)
	if err != nil {
		return nil, err
	}
	owner, now := &templates.Owner{Proof: claim, Subject: claim.Site}, s.Store.Now()
	if typed := r.URL.Query().Get("site"); typed != "" {
		owner.Subject, _ = site.ParseAnyPage(typed) // what does not parse is not covered
	}
	covered := owner.Subject == claim.Site || claim.Covers(owner.Subject, now)
	if !covered {
		owner.Subject = claim.Site
	}
	owner.Proved = claim.Valid(now)
	owner.Unchecked, err = s.Desk.CannotBeChecked(r.Context(), claim)
	if err == nil && !covered {
		err = errNotCovered
	}
	return owner, err
}

// errNotCovered comes with the owner of the proof's own site.
var errNotCovered = fmt.Errorf("the proof does not cover that site: %w", store.ErrNotFound)
