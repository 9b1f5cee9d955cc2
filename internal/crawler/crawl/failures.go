package crawl

import (
	"math/rand/v2"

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
