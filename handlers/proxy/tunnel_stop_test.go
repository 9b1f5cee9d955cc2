package proxy

import (
	"context"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store"
)

const closedSite site.Site = "out.test"

// closures are the ways of stopping a crawler at closedSite.
var closures = map[string]func(context.Context, *store.Store) error{
	"an opt-out": func(ctx context.Context, st *store.Store) error {
		_, err := testbed.OptOut(ctx, st, []site.Site{closedSite})
		return err
	},
	"an owner's exclusion": func(ctx context.Context, st *store.Store) error {
		return st.ExcludeAsOwner(ctx, closedSite.Rule(), false)
	},
	"staff's exclusion of the domain": func(ctx context.Context, st *store.Store) error {
		domain := []site.Rule{{Scope: site.ScopeDomain, Site: closedSite}}
		_, err := st.Exclusions.Exclude(ctx, domain, usage.Everything, exclusion.FromStaff, staff)
		return err
	},
	"an import": func(ctx context.Context, st *store.Store) error {
		list := exclusion.Of([]site.Rule{closedSite.Rule()}, usage.Everything, exclusion.FromImport)
		_, err := st.Exclusions.Import(ctx, list, staff, nil)
		return err
	},
	"a takedown": func(ctx context.Context, st *store.Store) error {
		id, _, err := testbed.OpenCase(ctx, st, cases.Request{Kind: cases.Takedown, Targets: []site.Rule{closedSite.Rule()}}, policy.Day)
		if err != nil {
			return err
		}
		return st.Cases.Decide(ctx, id, cases.Decision{Approve: true}, staff)
	},
	"a hold": func(ctx context.Context, st *store.Store) error {
		return st.Exclusions.HoldSite(ctx, closedSite, staff)
	},
	"a pause": func(ctx context.Context, st *store.Store) error { return st.Policies.SetPaused(ctx, true, staff) },
	"a revoked token": func(ctx context.Context, st *store.Store) error {
		return st.Accounts.RevokeToken(ctx, "crawler", staff)
	},
}

func TestATunnelIsCutBeforeAClosureIsConfirmed(t *testing.T) {
	for name, closeSite := range closures {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			web, st := testbed.NewWeb(t, time.Now), testbed.OpenStore(t, testbed.MigratedStoreURL(t), nil)
			web.Page("*", "text")
			client := startProxy(t, st, web)
			confirmed := make(chan struct{})
			var hammering sync.WaitGroup
			hammering.Go(func() { hammer(t, client, web.SecureURL("www.out.test"), confirmed) })
			testbed.Eventually(t, "requests through the tunnel", func() bool { return len(web.Requests()) > 5 })
			testbed.Must(t, closeSite(t.Context(), st))
			close(confirmed)
			hammering.Wait()
			testbed.Lacks(t, web.Paths(), "/late")
		})
	}
}

// hammer keeps its tunnel alive and busy. A request that it begins after the confirmation is for /late.
func hammer(t *testing.T, client *http.Client, origin string, confirmed <-chan struct{}) {
	for {
		select {
		case <-confirmed:
			_ = download(t, client, origin+"late") // the origin's log tells
			return
		default:
			_ = download(t, client, origin+"early")
		}
	}
}
