package web

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
)

// How long a reviewer waits. The chores finish a longer deletion.
const (
	dnsPatience      = 4 * time.Second
	deletionPatience = 2 * time.Second
)

// ProofInDNS is what the audit log says of a request to lift that ProvedInDNS.
const ProofInDNS = "DNS TXT"

// ProvedInDNS reports whether every site of an undecided request to lift has its TXT record.
func (f *Front) ProvedInDNS(ctx context.Context, k *store.Case) bool {
	if k.Kind != store.LiftOptOut || k.Closed() || len(k.Targets) == 0 {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, dnsPatience)
	defer cancel()
	return !slices.ContainsFunc(k.Targets, func(rule site.Rule) bool {
		result, _ := k.Proof.InDNS(ctx, f.Resolver, rule.Site)
		return result != proof.Found
	})
}

// DeleteIfDue spends a moment on a takedown's deletion, so that a small one is done when the answer comes.
func (f *Front) DeleteIfDue(r *http.Request, id int64) {
	ctx, cancel := context.WithTimeout(r.Context(), deletionPatience)
	defer cancel()
	// The chores finish what is left, and report a long reader.
	if err := f.Store.PurgeCase(ctx, id); err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrLongReader) {
		f.LogFailure(r, err)
	}
}
