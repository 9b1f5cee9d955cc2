package testbed

import (
	"context"
	"errors"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/pages"
)

// OptOut stops whole sites as the form does, with no way to undo it.
func OptOut(ctx context.Context, st *store.Store, names []site.Site) (since []time.Time, err error) {
	var request exclusion.OptOuts
	for _, name := range names {
		request.Rules = append(request.Rules, name.Rule())
	}
	return st.OptOut(ctx, request)
}

// OpenCase returns a new case's number and its private link.
func OpenCase(ctx context.Context, st *store.Store, request cases.Request, due time.Duration) (id int64, link secret.Token, err error) {
	link = secret.New()
	id, err = st.Cases.Open(ctx, request, cases.Arrival{Due: due, Link: link})
	return id, link, err
}

// StartProof returns a new owner's private link.
func StartProof(ctx context.Context, st *store.Store, name site.Site) (secret.Token, error) {
	link := secret.New()
	return link, st.Owners.StartProof(ctx, name.Home(), link)
}

// SetOwnerSettings replaces what a site's owner has asked for.
func SetOwnerSettings(ctx context.Context, st *store.Store, name site.Site, settings policy.OwnerSettings) error {
	replace := func(policy.OwnerSettings) (policy.OwnerSettings, error) { return settings, nil }
	return st.Frontier.ChangeOwnerSettings(ctx, name, audit.ByOwner, replace)
}

// Purge runs the chores that delete and erase pages.
func Purge(ctx context.Context, st *store.Store) error {
	return errors.Join(st.DeleteTakedowns(ctx), st.DeleteDuePages(ctx), st.Erase(ctx))
}

// Search returns the first hits. A non-empty within keeps to one site.
func Search(ctx context.Context, st *store.Store, text string, within site.Site, limit int) ([]pages.Hit, error) {
	results, err := st.Pages.Search(ctx, pages.Query{Text: text, Site: within, Limit: limit})
	return results.Hits, err
}
