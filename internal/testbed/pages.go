package testbed

import (
	"maps"
	"net/http"
	"slices"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

// StorePages puts texts in a store by their addresses, through the steps that
// the crawler takes, with the given robots.txt for each origin.
func StorePages(t testing.TB, st *store.Store, robots string, texts map[string]string) {
	t.Helper()
	ctx := t.Context()
	for _, address := range slices.Sorted(maps.Keys(texts)) {
		u, err := site.ParseTyped(address)
		Must(t, err)
		_, err = st.Frontier.AddSeeds(ctx, []frontier.Seed{{URL: u}}, nil)
		Must(t, err)
		claims, _, err := st.Frontier.ClaimSites(ctx, 1, st.Now())
		Must(t, err)
		entry, err := st.Frontier.NextEntry(ctx, u.Site, frontier.Pick{DueBy: st.Now()})
		Must(t, err)
		entry.Outcome, entry.DueAt = frontier.Kept, st.Now().Add(policy.Default().Crawl.LongestRevisit())
		page := &corpus.Page{URL: u, Title: "Title of " + u.Path(), FetchedAt: st.Now()}
		page.SetText(texts[address])
		Must(t, st.Complete(ctx, claims[0].Lease, &store.Step{
			Entry: &entry, Page: page, Rest: &frontier.Rest{}, Fetch: &frontier.Fetch{At: st.Now(), URL: u, Status: http.StatusOK, Outcome: frontier.Kept},
			Origins: []frontier.Origin{{Root: u.At("/"), Status: http.StatusOK, ReadAt: st.Now(), Robots: []byte(robots)}},
		}, &frontier.SiteState{}))
	}
}
