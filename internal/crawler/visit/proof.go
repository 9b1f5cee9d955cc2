package visit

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
func (v *Visit) checkProof(ctx context.Context, job *store.Errand) (*store.Step, error) {
	step := &store.Step{Errand: job, Proved: proof.Unreachable}
	claim, err := v.store.ProofOf(ctx, job)
	if errors.Is(err, store.ErrNotFound) {
		return step, nil
	}
	if err != nil {
		return nil, err
	}
	a, err := v.Send(ctx, Request{Kind: File, URL: job.URL, Read: v.readUpTo(maxProofBytes)})
	switch {
	case err != nil:
		return nil, err
	case a.Skip == RobotsUnread:
		return v.seekRobotsFor(ctx, step)
	case a.Skip != NotSkipped:
		return v.explainSkip(ctx, step, a), nil
	}
	step.Fetch = &a.Log
	step.UsedOrigin = v.rules.Use()
	step.Reply = a.reply(job.URL)
	if !a.Failed() {
		v.judgeProof(step, claim.Token, a)
	}
	return step, nil
}

// explainSkip ends a check with the reason, unless it only has to wait.
func (v *Visit) explainSkip(ctx context.Context, check *store.Step, a Answer) *store.Step {
	switch a.Skip {
	case Excluded:
		check.Proved = proof.Excluded
	case NotPublic:
		check.Reply.Cause = proof.NotPublic
	case Anonymous:
		check.Reply.Cause = proof.Unconfigured
	case Disallowed:
		check.Proved, check.UsedOrigin = proof.Disallowed, v.rules.Use()
		check.Reply.Detail = proof.Excerpt(a.disallowedBy.Text)
	default:
		return v.LeaveAfter(ctx, a)
	}
	return check
}

// seekRobotsFor ends the check at once if robots.txt cannot be read, while the cause is known.
func (v *Visit) seekRobotsFor(ctx context.Context, check *store.Step) (*store.Step, error) {
	if v.rules.RetryAt.After(v.store.Now()) {
		check.Reply = proof.Reply{Asked: check.Errand.URL.At(RobotsPath).String(), Status: v.rules.Status}
		if check.Reply.Status == 0 {
			check.Reply.Cause = proof.NoAnswer
		}
		return check, nil
	}
	step, a, err := v.SeekRobots(ctx)
	switch {
	case err != nil:
		return nil, err
	case step == nil:
		return v.explainSkip(ctx, check, a), nil
	case step.Fetch != nil && step.Reply.Asked != "":
		step.Errand, step.Proved = check.Errand, proof.Unreachable
	}
	return step, nil
}

// reply describes the answer from a URL for its owner.
func (a *Answer) reply(asked site.URL) proof.Reply {
	if a.Response == nil {
		return proof.Reply{Asked: asked.String(), Cause: proof.CauseOf(a.NetworkError)}
	}
	return proof.Reply{Asked: asked.String(), Status: a.Status, Detail: proof.Excerpt(a.Header.Get("Location"))}
}

func (v *Visit) judgeProof(step *store.Step, token proof.Token, a Answer) {
	job := step.Errand
	step.Fetch.Outcome = store.Checked
	switch {
	case a.Status/100 == 3:
		step.Proved = proof.Redirected
		target, followable := v.redirectTarget(a, job.Hops)
		if followable && target != job.URL && proof.MayFollow(job.URL, target) {
			redirectJob(step, target)
		}
	case a.Status == http.StatusNotFound, a.Status == http.StatusGone:
		step.Proved = proof.Missing
	case a.Status == http.StatusOK && !a.Undecodable && !a.isChallenge(nil):
		step.Published = strings.Split(string(a.Body), "\n")
		if proof.MethodAt(job.URL) == proof.Meta {
			step.Published = extract.HTML(a.Body, a.Header.Get("Content-Type"), nil).HeadMeta[proof.MetaName]
		}
		step.Proved, step.Reply.Detail = token.Judge(step.Published), proof.Excerpt(step.Published...)
	}
	// Any other answer, such as a firewall's 403, does not show that the token has gone.
}
