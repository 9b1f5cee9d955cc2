package crawl

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/extract"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/store"
)

const (
	// After this many refusals in a row, the site's other folders go first.
	refusalsBeforeDetour = 2
	// A page that is refused again after this long, while its site answers, has been made private.
	lastingRefusal = 7 * policy.Day
)

// These say that there is no such page. Any other 4xx is about who asks.
var missingStatuses = []int{http.StatusBadRequest, http.StatusNotFound, http.StatusGone, http.StatusRequestURITooLong}

// cause returns why an answer to a request for a page is none, or "" for a normal one.
func (a answer) cause() store.Cause {
	switch {
	case a.Response == nil:
		return store.Cause(proof.CauseOf(a.trouble))
	case a.isChallenge():
		return store.CauseChallenge
	case a.failed():
		return store.CauseServer
	case a.Status >= 400 && !slices.Contains(missingStatuses, a.Status):
		return store.CauseForbidden
	case a.Status/100 != 3:
		return ""
	}
	target, ok := a.location()
	switch {
	case !ok || target == a.log.URL:
		return ""
	case policy.IsBotCheck(target):
		return store.CauseChallenge
	case policy.IsSurelyLogin(target) && !isRespelling(a.log.URL, target):
		return store.CauseSignIn
	}
	return ""
}

func (a answer) isChallenge() bool {
	return extract.AnnouncesChallenge(a.Status, a.Header) || extract.IsChallenge(a.body, a.document)
}

// withholdsRules is true of an answer to robots.txt or tdmrep.json that leaves them unknown.
func (a answer) withholdsRules() bool {
	return a.failed() || a.Status == http.StatusUnauthorized || a.Status == http.StatusForbidden || a.Status < 200 || a.undecodable || a.isChallenge()
}

// noteTrouble marks the site as failing, from the first of its troubles in a row.
func (v *visit) noteTrouble(cause store.Cause, status int, file store.Purpose) {
	trouble := &v.state.Trouble
	if trouble.Cause == "" {
		trouble.Since = v.store.Now()
	}
	trouble.Cause, trouble.Status, trouble.File = cause, status, file
}

// noteUnreadRules is noteTrouble for a reading, which may be for another site.
func (v *visit) noteUnreadRules(origin store.Origin, a answer, file store.Purpose) {
	if origin.Root.Site != v.lease.Site {
		return
	}
	cause := store.CauseUnusable
	if a.trouble != nil || a.Response != nil && a.cause() != "" {
		cause = a.cause()
	}
	v.noteTrouble(cause, a.log.Status, file)
}

// awaitRetry leaves a site whose rules could not be read, which another site's worker may have found out.
func (v *visit) awaitRetry(retryAt time.Time, file store.Purpose) *store.Step {
	if v.state.Trouble.Cause == "" {
		v.noteTrouble(store.CauseUnusable, 0, file)
	}
	return v.leave(store.Rest{Until: retryAt, Reason: store.WaitBackoff})
}

func (v *visit) noteReadRules(file store.Purpose) {
	if v.state.Trouble.File == file {
		v.state.Trouble = store.Trouble{}
	}
}

func (v *visit) noteNormalAnswer() {
	v.state.Failures, v.state.Refusals, v.state.Trouble = 0, 0, store.Trouble{}
}

// settleRefusal keeps a refused URL's page, since a block of the crawler does not show that it has gone.
func (v *visit) settleRefusal(step *store.Step, before, entry store.Entry) {
	isLasting := before.Cause.IsRefusal() && v.state.Refusals == 0 && entry.TriedAt.Sub(before.TriedAt) >= lastingRefusal
	v.state.Refusals++
	step.Entry, step.Fetch.Outcome = &entry, store.Refused
	entry.Revisit = v.Policy.Crawl.NextRevisit(before.Revisit, false)
	entry.DueAt = entry.TriedAt.Add(entry.Revisit + time.Millisecond)
	if entry.Outcome == store.Queued || entry.Outcome == store.Failed {
		entry.Outcome, entry.Revisit = store.Refused, before.Revisit
	}
	if isLasting || entry.Status == http.StatusUnavailableForLegalReasons {
		entry.Outcome, entry.ETag, entry.Modified, entry.Shape, step.DropPage = store.Refused, nil, nil, 0, true
	}
	rung := v.state.Refusals - policy.RefusalsBeforeRest + 1
	if rung > 0 || entry.IsStart() {
		v.noteTrouble(entry.Cause, entry.Status, "")
	}
	if rung <= 0 {
		if entry.Attempts++; entry.IsStart() && entry.Attempts < maxAttempts { // all else may hang on it
			entry.DueAt = entry.TriedAt.Add(v.Policy.Crawl.BackoffAfter(entry.Attempts, 0))
		}
		return
	}
	if restEnds := entry.TriedAt.Add(v.Policy.Crawl.BackoffAfter(rung, 0) + time.Millisecond); restEnds.After(v.state.BackoffUntil) {
		v.state.BackoffUntil = restEnds
	}
	entry.Revisit = before.Revisit
	step.Entry = v.failedEntry(entry)
	if rung == 1 {
		step.RetryRefused = policy.RefusalsBeforeRest
	}
}

// detour returns a URL outside the folder of the last refusal, or else from the far end
// of the queue, so that one closed section does not rest the whole site.
func (v *visit) detour(ctx context.Context) (store.Entry, error) {
	refused, err := v.store.LastRefused(ctx, v.lease.Site)
	if err != nil {
		return store.Entry{}, err
	}
	folder, _, _ := strings.Cut(strings.TrimPrefix(refused.Path(), "/"), "/")
	entry, err := v.store.NextEntry(ctx, v.lease.Site, store.Pick{DueBy: v.dueBy(), NotUnder: refused.At("/" + folder).String()})
	if errors.Is(err, store.ErrNotFound) && v.state.Refusals%2 == 0 {
		return v.store.NextEntry(ctx, v.lease.Site, store.Pick{DueBy: v.dueBy(), Newest: true})
	}
	return entry, err
}
