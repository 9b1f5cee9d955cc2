package testbed

import (
	"maps"
	"net/http"
	"slices"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
)

// StorePages puts texts in a store by their addresses, through the steps that
// the crawler takes, with the given robots.txt for each origin.
func StorePages(t testing.TB, st *store.Store, robots string, texts map[string]string) {
	t.Helper()
	ctx := t.Context()
	for _, address := range slices.Sorted(maps.Keys(texts)) {
		u, err := site.ParseTyped(address)
		Must(t, err)
		_, err = st.AddSeeds(ctx, []store.Seed{{URL: u}}, nil)
		Must(t, err)
		claims, _, err := st.ClaimSites(ctx, 1, st.Now())
		Must(t, err)
		entry, err := st.NextEntry(ctx, u.Site, store.Pick{DueBy: st.Now()})
		Must(t, err)
		entry.Outcome, entry.DueAt = store.Kept, st.Now().Add(365*policy.Day)
		page := &store.Page{URL: u, Title: "Title of " + u.Path(), FetchedAt: st.Now()}
		page.SetText(texts[address])
		Must(t, st.Complete(ctx, claims[0].Lease, &store.Step{
			Entry: &entry, Page: page, Rest: &store.Rest{}, Fetch: &store.Fetch{At: st.Now(), URL: u, Status: http.StatusOK, Outcome: store.Kept},
			Origins: []store.Origin{{Root: u.At("/"), Status: http.StatusOK, ReadAt: st.Now(), Robots: []byte(robots)}},
		}, &store.SiteState{}))
	}
}
