package desk

import (
	"context"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

const (
	// A change needs the token to have been seen this lately, or a seller's link would work until the daily check.
	freshProof = time.Hour
	// While the site may not be asked, the daily check has to do. Otherwise an
	// owner's own limits could keep them from ever changing those limits.
	freshWhileResting = policy.Day + freshProof
	// A link's use and its token's sighting are written down at most this often.
	noteEvery = time.Minute
)

// Recheck looks for the record of a DNS proof, and returns the proof as it then
// stands. That costs the site nothing, so it is done on each use.
func (d *Desk) Recheck(ctx context.Context, claim *proof.Proof) (*proof.Proof, error) {
	now := d.Store.Now()
	if claim.Method != proof.DNS || !claim.Valid(now) {
		return claim, nil
	}
	result, reply := claim.Token.InDNS(ctx, d.Resolver, claim.Site)
	if result == proof.Found && now.Sub(claim.SeenAt) < noteEvery {
		return claim, nil
	}
	if err := d.Store.Owners.RecordCheck(ctx, claim, proof.DNS, result, reply, audit.ByOwner); err != nil {
		return nil, err
	}
	return d.Store.Owners.ProofByID(ctx, claim.ID)
}

// NoteUse records that an owner has opened their link.
func (d *Desk) NoteUse(ctx context.Context, claim *proof.Proof) error {
	if d.Store.Now().Sub(claim.UsedAt) < noteEvery {
		return nil
	}
	return d.Store.Owners.NoteUse(ctx, claim)
}

// IsFresh reports whether an owner's token was seen lately enough for a change. lifts is the rule that it lifts, if any.
func (d *Desk) IsFresh(ctx context.Context, claim *proof.Proof, lifts site.Rule, crawl policy.Crawl) (bool, error) {
	age := d.Store.Now().Sub(claim.SeenAt)
	switch {
	case claim.Method == proof.Staff, age < freshProof:
		return true, nil
	case claim.Method == proof.DNS:
		return false, nil // DNS has just failed to answer
	case lifts.Site != "" && lifts.Covers(claim.FoundAt):
		// That exclusion bars the check, so the latest owner to be seen may lift it without one.
		links, err := d.Store.Owners.LinksTo(ctx, claim.Site)
		return !slices.ContainsFunc(links, func(other proof.Proof) bool { return other.SeenAt.After(claim.SeenAt) }), err
	}
	rest, err := d.Store.Frontier.JobRest(ctx, claim.Site, frontier.ForProof, crawl)
	return rest.Reason != frontier.WaitNone && age < freshWhileResting, err
}

// CannotBeChecked is true where the crawler may not ask for the token's file or page.
func (d *Desk) CannotBeChecked(ctx context.Context, claim *proof.Proof) (bool, error) {
	if claim.FoundAt.Site == "" {
		return false, nil
	}
	return d.Store.Exclusions.Excluded(ctx, claim.FoundAt)
}
