package crawl

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/extract"
	"github.com/doorstep-bot/doorstep/internal/fetch"
	"github.com/doorstep-bot/doorstep/internal/proof"
	"github.com/doorstep-bot/doorstep/store"
)

// Enough for a page's head, or a file of tokens.
const maxProofBytes = 256 << 10

// checkProof looks for an owner's token. Anyone can ask for this, so it obeys
// robots.txt like any other request.
func (v *visit) checkProof(ctx context.Context, errand *store.Errand) (*store.Step, error) {
	step, err := v.lookForToken(ctx, errand)
	switch {
	case errors.Is(err, fetch.ErrExcluded):
		return &store.Step{Errand: errand, Proved: proof.Excluded}, nil
	case errors.Is(err, fetch.ErrNotPublic), errors.Is(err, fetch.ErrAnonymous), errors.Is(err, store.ErrNotFound):
		return &store.Step{Errand: errand, Proved: proof.Unreachable}, nil
	}
	return step, err
}

func (v *visit) lookForToken(ctx context.Context, errand *store.Errand) (*store.Step, error) {
	claim, err := v.store.ProofOf(ctx, errand)
	if err == nil {
		err = v.refuseExcluded(ctx, errand.URL)
	}
	if err == nil {
		err = v.loadRules(ctx, errand.URL)
	}
	step := &store.Step{Errand: errand, Proved: proof.Unreachable}
	switch {
	case err != nil, v.rules.RetryAt.After(v.store.Now()):
		return step, err
	case !v.rulesAreFresh():
		return v.seekRules(ctx)
	case !v.rules.file.Check(v.names, errand.URL.Target).Allowed:
		step.Proved, step.UsedOrigin = proof.Disallowed, v.rules.use()
		return step, nil
	}
	a, err := v.request(ctx, fetch.Request{URL: errand.URL, Accept: acceptAny, Limit: limitOnSuccess(maxProofBytes)})
	if err != nil {
		return nil, err
	}
	if step.Fetch, step.UsedOrigin = &a.log, v.rules.use(); !a.failed() {
		v.judgeProof(step, claim.Token, a)
	}
	return step, nil
}

func (v *visit) judgeProof(step *store.Step, token proof.Token, a answer) {
	errand := step.Errand
	step.Fetch.Outcome, step.Proved = store.Checked, proof.Missing
	if a.Status/100 == 3 {
		step.Proved = proof.Redirected
		if target, followable := v.redirectTarget(a, errand.Hops); followable && target != errand.URL && proof.MayFollow(errand.URL, target) {
			sendOn(step, target)
		}
	}
	if a.Status != http.StatusOK || a.decode() != nil {
		return
	}
	published := strings.Split(string(a.Body), "\n")
	if proof.MethodAt(errand.URL) == proof.Meta {
		published = extract.HTML(a.Body, a.Header.Get("Content-Type"), nil).HeadMeta[proof.MetaName]
	}
	if token.Among(published) {
		step.Proved = proof.Found
	}
}

// RecheckChore extends the proofs whose tokens are still published.
func RecheckChore(st *store.Store, resolver *net.Resolver) Chore {
	return Chore{Name: "checking proofs again", Every: time.Minute, Do: func(ctx context.Context) error {
		due, err := st.ClaimRechecks(ctx)
		for i := 0; err == nil && i < len(due); i++ {
			switch p := &due[i]; p.Method {
			case proof.DNS:
				err = st.RecordCheck(ctx, p, proof.DNS, p.Token.InDNS(ctx, resolver, p.Site), store.ByOwner)
			case proof.File, proof.Meta:
				if err = st.RequestCheck(ctx, p, p.FoundAt); errors.Is(err, store.ErrExcluded) || errors.Is(err, store.ErrDailyLimit) {
					err = nil // tomorrow, or else the proof runs out
				}
			default:
			}
		}
		return err
	}}
}
