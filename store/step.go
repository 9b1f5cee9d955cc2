package store

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/proof"
	"github.com/doorstep-bot/doorstep/internal/site"
)

// Step is everything that one turn of a visit changes. Unset parts change nothing.
type Step struct {
	Pace  Pace
	Fetch *Fetch
	Entry *Entry
	// Page replaces the entry's stored page; DropPage deletes it; Confirm notes that it is still current.
	Page     *Page
	DropPage bool
	Confirm  bool
	Origins  []Origin
	// UsedOrigin is set when a reading of robots.txt has served its first page.
	UsedOrigin site.Origin
	// Idle says that no page waits, so no reading need outlive its TTL.
	Idle bool
	// Errand is over, unless Onward replaces it.
	Errand, Onward *Errand
	// Proved is how the check that Errand was for went, and Reply what came back.
	Proved proof.Result
	Reply  proof.Reply
	// Published is what the site publishes where the token was looked for.
	Published []string
	Found     Discovery
	// Rest, when set, ends the visit and gives the site back.
	Rest *Rest
}

// Complete writes a step if the lease still holds, and refreshes the site's
// settings in state. If the URL was excluded while its request was under way,
// the response is thrown away and the step's outcome becomes Excluded.
func (s *Store) Complete(ctx context.Context, lease Lease, step *Step, state *SiteState) error {
	held := false
	err := s.write(ctx, batched, func(c *conn) error {
		if c.dialect.rowLocks {
			c.lockSites(step.sitesWith(lease.Site))
		}
		// Not UPDATE with RETURNING, for which SQLite builds a table each time.
		if held = c.get(state.settingFields(), `SELECT `+settingColumns+` FROM sites WHERE site = $1 AND lease = $2`, string(lease.Site), lease.token); held {
			c.complete(lease, step)
		}
		return nil
	})
	if err == nil && !held {
		return ErrLeaseLost
	}
	return err
}

func (step *Step) sitesWith(own site.Site) []site.Site {
	names := step.Found.sitesWith(own)
	if step.Onward != nil {
		names = append(names, step.Onward.URL.Site)
	}
	return names
}

func (c *conn) complete(lease Lease, step *Step) {
	p := step.Pace
	c.exec(`UPDATE sites SET last_done = $2, last_took = $3, failures = $4, backoff_until = $5, requests = $6 WHERE site = $1`,
		string(lease.Site), p.LastDone, p.LastTook, p.Failures, p.BackoffUntil, p.Requests)
	if step.Fetch != nil && c.checkOne(step.Fetch.URL).Excluded() && c.err == nil {
		step.discardResponse()
	}
	if step.Entry != nil {
		c.completeEntry(step)
	}
	if step.Fetch != nil {
		c.logFetch(lease.Site, *step.Fetch)
	}
	for i := range step.Origins {
		c.saveOrigin(&step.Origins[i])
		c.fallBackToHTTP(&step.Origins[i])
	}
	if step.UsedOrigin != "" || step.Idle {
		c.exec(`UPDATE origins SET used = TRUE WHERE site = $1 AND NOT used AND $2 IN (origin, '')`, lease.Site, step.UsedOrigin)
	}
	if step.Onward != nil {
		c.sendErrand(step.Onward)
	} else if step.Errand != nil {
		c.endErrand(step.Errand)
		if step.Errand.Purpose == ForProof {
			c.completeCheck(step)
		}
	}
	c.discover(lease.Site, step.Found)
	if step.Rest != nil {
		c.release(lease, *step.Rest)
	}
}

func (step *Step) discardResponse() {
	step.Fetch.Outcome = Excluded
	*step = Step{Pace: step.Pace, Fetch: step.Fetch, Errand: step.Errand, Proved: proof.Excluded, Rest: step.Rest, Entry: step.Entry}
	if entry := step.Entry; entry != nil {
		step.Entry = &Entry{ID: entry.ID, Link: entry.Link, Outcome: Excluded}
	}
}

func (c *conn) completeEntry(step *Step) {
	entry := step.Entry
	switch {
	case entry.Outcome == Excluded:
		if !c.checkOne(entry.URL).Excluded() {
			return // lifted in the meantime, so it stays queued
		}
	case step.Page != nil && c.isKept(entry.URL.Site, step.Page.Canonical):
		entry.Outcome, step.Fetch.Outcome, entry.ETag, entry.Modified = Duplicate, Duplicate, nil, nil
		c.deletePages([]urlRow{{id: entry.ID, url: entry.URL}})
	case step.Page != nil:
		c.savePage(entry, step.Page)
	case step.DropPage:
		c.deletePages([]urlRow{{id: entry.ID, url: entry.URL}})
	case step.Confirm:
		c.exec(`UPDATE pages SET fetched_at = $2 WHERE id = $1`, entry.ID, c.now)
	}
	c.updateEntry(entry)
}
