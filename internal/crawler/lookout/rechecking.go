package lookout

import (
	"context"
	"net"

	"golang.org/x/sync/errgroup"

	"github.com/doorstep-bot/doorstep/internal/domain/dnsrecord"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
)

const rechecksPerClaim, rechecksAtOnce = 200, 32

// Recheck looks up the records that are due, and lifts those that are gone.
func Recheck(ctx context.Context, st *store.Store, resolver *net.Resolver) error {
	for {
		names, err := st.Exclusions.ClaimRechecks(ctx, rechecksPerClaim)
		if err != nil || len(names) == 0 {
			return err
		}
		findings := lookUpAll(ctx, st, resolver, names)
		if err := st.Exclusions.FollowRecords(ctx, findings...); err != nil {
			return err
		}
		if err := st.Exclusions.NoteRechecked(ctx, answered(findings)); err != nil {
			return err
		}
	}
}

func lookUpAll(ctx context.Context, st *store.Store, resolver *net.Resolver, names []site.Site) []dnsrecord.Finding {
	findings := make([]dnsrecord.Finding, len(names))
	var asking errgroup.Group
	asking.SetLimit(rechecksAtOnce)
	for i, name := range names {
		asking.Go(func() error {
			findings[i] = dnsrecord.LookUp(ctx, resolver, name, st.Now())
			return nil
		})
	}
	_ = asking.Wait() // a failure is part of its finding
	return findings
}

func answered(findings []dnsrecord.Finding) (names []site.Site) {
	for _, finding := range findings {
		if !finding.Failed() {
			names = append(names, finding.Site)
		}
	}
	return names
}
