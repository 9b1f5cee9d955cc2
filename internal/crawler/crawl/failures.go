package crawl

import (
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

// A URL that has failed this often in a row waits for its revisit date.
const maxAttempts = 5

// failedEntry keeps the URL's page and validators, and tries it again behind the new ones.
func (c *siteCrawl) failedEntry(entry frontier.Entry) *frontier.Entry {
	entry.Attempts++
	entry.DueAt = c.visit.State.BackoffUntil
	entry.Outcome = outcomeAfterFailure(entry.Outcome)
	if entry.Attempts >= maxAttempts {
		entry.DueAt = c.store.Now().Add(c.policy.Crawl.NextRevisit(entry.Revisit, false))
	}
	return &entry
}

// suspectedEntry counts an attempt against the URL that a vanished worker had in
// hand. One such loss is usually a restart. After more, each suspect waits for a
// time of its own, so that the URL that kills workers takes no others with it.
func (c *siteCrawl) suspectedEntry(entry frontier.Entry) *frontier.Entry {
	if entry.Attempts == 0 {
		entry.Attempts++
		return &entry
	}
	failed := c.failedEntry(entry)
	if failed.Attempts < maxAttempts {
		wait := c.policy.Crawl.BackoffAfter(entry.Attempts, 0)
		failed.DueAt = c.store.Now().Add(wait + rand.N(wait+1))
	}
	return failed
}

// blameEntryInHand counts a panic against the URL that was being fetched.
func (c *siteCrawl) blameEntryInHand(step *store.Step) {
	if c.inHand == nil {
		return
	}
	step.Entry = c.failedEntry(*c.inHand)
	step.Fetch = &frontier.Fetch{At: c.store.Now(), URL: c.inHand.URL, Outcome: frontier.Interrupted}
}

// A page that is refused again after this long, while its site answers, has been made private.
const lastingRefusal = 7 * policy.Day

// recordRefusal keeps a refused URL's page, since a block of the crawler does not show that it has gone.
// Enough refusals in a row rest the whole site.
func (c *siteCrawl) recordRefusal(step *store.Step, before, entry frontier.Entry) {
	state, crawl := &c.visit.State, &c.policy.Crawl
	isLasting := before.Cause.IsRefusal() && state.Refusals == 0 && entry.TriedAt.Sub(before.TriedAt) >= lastingRefusal
	isWithdrawn := isLasting || entry.Status == http.StatusUnavailableForLegalReasons
	entry.Outcome = outcomeAfterRefusal(before.Outcome, isWithdrawn)
	step.Fetch.Outcome = frontier.Refused
	if isWithdrawn {
		forgetVersion(&entry)
		step.DropPage = true
	}

	state.Refusals++
	backoffLevel := state.Refusals - policy.RefusalsBeforeRest + 1
	if backoffLevel > 0 || entry.IsStart() {
		c.visit.NoteTrouble(entry.Cause, entry.Status)
	}
	if backoffLevel <= 0 {
		step.Entry = c.refusedEntry(before, entry)
		return
	}
	restEnds := entry.TriedAt.Add(crawl.BackoffAfter(backoffLevel, 0) + time.Millisecond)
	if restEnds.After(state.BackoffUntil) {
		state.BackoffUntil = restEnds
	}
	step.Entry = c.failedEntry(entry)
	if backoffLevel == 1 {
		step.RetryRefused = policy.RefusalsBeforeRest
	}
}

// refusedEntry sets the next try of a URL that is refused while its site need not rest.
func (c *siteCrawl) refusedEntry(before, entry frontier.Entry) *frontier.Entry {
	wait := c.policy.Crawl.NextRevisit(before.Revisit, false)
	entry.DueAt = entry.TriedAt.Add(wait + time.Millisecond)
	if before.Outcome != frontier.Queued && before.Outcome != frontier.Failed {
		entry.Revisit = wait
	}
	entry.Attempts++
	if entry.IsStart() && entry.Attempts < maxAttempts { // all else may hang on it
		entry.DueAt = entry.TriedAt.Add(c.policy.Crawl.BackoffAfter(entry.Attempts, 0))
	}
	return &entry
}
