package crawl

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/crawler/extract"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
)

// Enough for a page's head, or a file of tokens.
const maxProofBytes = 256 << 10

// checkProof looks for an owner's token. Anyone can ask for this, so it obeys
// robots.txt like any other request.
func (v *visit) checkProof(ctx context.Context, errand *store.Errand) (*store.Step, error) {
	step := &store.Step{Errand: errand, Proved: proof.Unreachable}
	claim, err := v.store.ProofOf(ctx, errand)
	if errors.Is(err, store.ErrNotFound) {
		return step, nil
	}
	if err != nil {
		return nil, err
	}
	a, err := v.request(ctx, order{purpose: forFile, url: errand.URL, read: v.readUpTo(maxProofBytes)})
	switch {
	case err != nil:
		return nil, err
	case a.hindrance == robotsUnread:
		return v.seekRulesFor(ctx, step)
	case a.hindrance != unhindered:
		return v.explainHindrance(ctx, step, a), nil
	}
	step.Fetch, step.UsedOrigin, step.Reply = &a.log, v.rules.use(), a.reply(errand.URL)
	if !a.failed() {
		v.judgeProof(step, claim.Token, a)
	}
	return step, nil
}

// explainHindrance ends a check with the reason, unless it only has to wait.
func (v *visit) explainHindrance(ctx context.Context, check *store.Step, a answer) *store.Step {
	switch a.hindrance {
	case excluded:
		check.Proved = proof.Excluded
	case notPublic:
		check.Reply.Cause = proof.NotPublic
	case anonymous:
		check.Reply.Cause = proof.Unconfigured
	case disallowed:
		check.Proved, check.UsedOrigin = proof.Disallowed, v.rules.use()
		check.Reply.Detail = proof.Excerpt(a.rule.Text)
	default:
		return v.leaveFor(ctx, a)
	}
	return check
}

// seekRulesFor ends the check at once if robots.txt cannot be read, while the cause is known.
func (v *visit) seekRulesFor(ctx context.Context, check *store.Step) (*store.Step, error) {
	if v.rules.RetryAt.After(v.store.Now()) {
		check.Reply = proof.Reply{Asked: check.Errand.URL.At(robotsPath).String(), Status: v.rules.Status}
		if check.Reply.Status == 0 {
			check.Reply.Cause = proof.NoAnswer
		}
		return check, nil
	}
	step, a, err := v.seekRules(ctx)
	switch {
	case err != nil:
		return nil, err
	case step == nil:
		return v.explainHindrance(ctx, check, a), nil
	case step.Fetch != nil && step.Reply.Asked != "":
		step.Errand, step.Proved = check.Errand, proof.Unreachable
	}
	return step, nil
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
	case a.Status == http.StatusOK && !a.undecodable && !a.isChallenge():
		step.Published = strings.Split(string(a.body), "\n")
		if proof.MethodAt(errand.URL) == proof.Meta {
			step.Published = extract.HTML(a.body, a.Header.Get("Content-Type"), nil).HeadMeta[proof.MetaName]
		}
		step.Proved, step.Reply.Detail = token.Judge(step.Published), proof.Excerpt(step.Published...)
	}
	// Any other answer, such as a firewall's 403, does not show that the token has gone.
}
