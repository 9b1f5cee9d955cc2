package chores

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/store"
)

// OfProofs checks each proof daily, and asks for the checks that were put off.
func OfProofs(st *store.Store, resolver *net.Resolver) Chore {
	return Chore{Name: "checking proofs again", Every: time.Minute, Do: func(ctx context.Context) error {
		due, err := st.ClaimRechecks(ctx)
		errs := []error{err}
		for i := range due {
			errs = append(errs, recheck(ctx, st, resolver, &due[i]))
		}
		return errors.Join(errs...)
	}}
}

func recheck(ctx context.Context, st *store.Store, resolver *net.Resolver, p *store.Proof) error {
	if p.Method == proof.DNS && p.Valid(st.Now()) {
		result, reply := p.Token.InDNS(ctx, resolver, p.Site)
		return st.RecordReply(ctx, p, proof.DNS, result, reply, store.ByOwner)
	}
	at := p.FoundAt
	if p.Result == proof.Pending && (at.Site == "" || !p.Valid(st.Now())) {
		at = p.CheckAt
	}
	if at.Site == "" {
		return nil // what staff have vouched for is not extended
	}
	err := st.RequestCheck(ctx, p, at)
	if errors.Is(err, store.ErrExcluded) && p.Result == proof.Pending {
		return st.RecordCheck(ctx, p, proof.MethodAt(at), proof.Excluded, store.ByOwner)
	}
	if errors.Is(err, store.ErrExcluded) || errors.Is(err, store.ErrDailyLimit) || errors.Is(err, store.ErrNotFound) {
		return nil // later, or else the proof runs out
	}
	return err
}
