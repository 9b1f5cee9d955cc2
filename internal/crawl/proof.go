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
	"github.com/doorstep-bot/doorstep/internal/site"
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
	case errors.Is(err, fetch.ErrNotPublic):
		return &store.Step{Errand: errand, Proved: proof.Unreachable, Reply: proof.Reply{Cause: proof.NotPublic}}, nil
	case errors.Is(err, fetch.ErrAnonymous):
		return &store.Step{Errand: errand, Proved: proof.Unreachable, Reply: proof.Reply{Cause: proof.Unconfigured}}, nil
	case errors.Is(err, store.ErrNotFound):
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
	if err != nil {
		return nil, err
	}
	step := &store.Step{Errand: errand, Proved: proof.Unreachable}
	switch {
	case v.rules.RetryAt.After(v.store.Now()):
		step.Reply = proof.Reply{Asked: errand.URL.At(robotsPath).String(), Status: v.rules.Status}
		if step.Reply.Status == 0 {
			step.Reply.Cause = proof.NoAnswer
		}
		return step, nil
	case !v.rulesAreFresh():
		return v.seekRulesFor(ctx, errand)
	case !v.rules.file.Check(v.names, errand.URL.Target).Allowed:
		step.Proved, step.UsedOrigin = proof.Disallowed, v.rules.use()
		step.Reply.Detail = proof.Excerpt(v.rules.file.Check(v.names, errand.URL.Target).Line.Text)
		return step, nil
	}
	a, err := v.request(ctx, fetch.Request{URL: errand.URL, Accept: acceptAny, Limit: limitOnSuccess(maxProofBytes)})
	if err != nil {
		return nil, err
	}
	step.Fetch, step.UsedOrigin, step.Reply = &a.log, v.rules.use(), a.reply(errand.URL)
	if !a.failed() {
		v.judgeProof(step, claim.Token, a)
	}
	return step, nil
}

// seekRulesFor ends the check at once if robots.txt cannot be read, while the cause is known.
func (v *visit) seekRulesFor(ctx context.Context, errand *store.Errand) (*store.Step, error) {
	step, err := v.seekRules(ctx)
	if err == nil && step.Fetch != nil && step.Reply.Asked != "" {
		step.Errand, step.Proved = errand, proof.Unreachable
	}
	return step, err
}

// reply describes the answer from a URL for its owner.
func (a answer) reply(asked site.URL) proof.Reply {
	if a.Response == nil {
		return proof.Reply{Asked: asked.String(), Cause: proof.CauseOf(a.trouble)}
	}
	return proof.Reply{Asked: asked.String(), Status: a.Status, Detail: proof.Excerpt(a.Header.Get("Location"))}
}

func (v *visit) judgeProof(step *store.Step, token proof.Token, a answer) {
	errand := step.Errand
	step.Fetch.Outcome = store.Checked
	switch {
	case a.Status/100 == 3:
		step.Proved = proof.Redirected
		if target, followable := v.redirectTarget(a, errand.Hops); followable && target != errand.URL && proof.MayFollow(errand.URL, target) {
			sendOn(step, target)
		}
	case a.Status == http.StatusNotFound, a.Status == http.StatusGone:
		step.Proved = proof.Missing
	case a.Status == http.StatusOK && a.decode() == nil:
		step.Published = strings.Split(string(a.Body), "\n")
		if proof.MethodAt(errand.URL) == proof.Meta {
			step.Published = extract.HTML(a.Body, a.Header.Get("Content-Type"), nil).HeadMeta[proof.MetaName]
		}
		step.Proved, step.Reply.Detail = token.Judge(step.Published), proof.Excerpt(step.Published...)
	}
	// Any other answer, such as a firewall's 403, does not show that the token has gone.
}

// RecheckChore checks each proof daily, and asks for the checks that were put off.
func RecheckChore(st *store.Store, resolver *net.Resolver) Chore {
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
