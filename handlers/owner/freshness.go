package owner

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
)

const (
	// A change needs the token to have been seen this lately, or a seller's link would work until the daily check.
	freshProof = time.Hour
	// While the site may not be asked, the daily check has to do. Otherwise an
	// owner's own limits could keep them from ever changing those limits.
	freshWhileResting = policy.Day + freshProof
)

// isFreshFor reports whether the token was seen lately enough for a change.
func (s *server) isFreshFor(ctx context.Context, claim *store.Proof, change ownerChange) (bool, error) {
	age := s.Store.Now().Sub(claim.SeenAt)
	switch {
	case claim.Method == proof.Staff, age < freshProof:
		return true, nil
	case claim.Method == proof.DNS:
		return false, nil // DNS has just failed to answer
	case change.lifts.Site != "" && change.lifts.Covers(claim.FoundAt):
		// That exclusion bars the check, so the latest owner to be seen may lift it without one.
		links, err := s.Store.LinksTo(ctx, claim.Site)
		return !slices.ContainsFunc(links, func(other store.Proof) bool { return other.SeenAt.After(claim.SeenAt) }), err
	}
	rest, err := s.Store.ErrandRest(ctx, claim.Site, store.ForProof, s.Policy().Crawl)
	return rest.Reason != store.WaitNone && age < freshWhileResting, err
}

// cannotBeChecked is true where the crawler may not ask for the token's file or page.
func (s *server) cannotBeChecked(ctx context.Context, claim *store.Proof) (bool, error) {
	if claim.FoundAt.Site == "" {
		return false, nil
	}
	return s.Store.Excluded(ctx, claim.FoundAt)
}

// checkAfresh has the token looked for. After a check that failed it waits to be asked again.
func (s *server) checkAfresh(ctx context.Context, owner *templates.Owner, again bool) (err error) {
	claim := owner.Proof
	if claim.Method == proof.DNS {
		return nil // every use of the link looks
	}
	if owner.Unchecked {
		claim.Result, claim.Reply = proof.Excluded, proof.Reply{}
		return nil
	}
	if claim.Result == proof.Found || again {
		if err := s.Store.RequestCheck(ctx, claim, claim.FoundAt); err != nil && !errors.Is(err, store.ErrDailyLimit) {
			return err
		}
		if owner.Proof, err = s.Store.ProofByID(ctx, claim.ID); err != nil {
			return err
		}
	}
	return s.explainPending(ctx, owner)
}
