package store

import (
	"cmp"
	"context"

	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// LinksPerStep is the most links that a Step should carry. Discover takes any number.
const LinksPerStep = 256

// Step is everything that one turn of a visit changes. Unset parts change nothing.
type Step struct {
	Pace  Pace
	Fetch *Fetch
	Entry *Entry
	// Page replaces the entry's stored page; DropPage deletes it; Confirm notes that it is still current.
	Page     *Page
	DropPage bool
	Confirm  bool
	// Archive keeps what Page replaces and DropPage drops, as keep = "versions" does.
	Archive bool
	// Restricted holds the limits on archiving and snippets, and the expiry, in an answer that confirms a page.
	Restricted *Page
	// Stated is what the answer that confirms a page says of its use.
	Stated usage.Preferences
	// Origins have a new reading of robots.txt, and TDMRep one of tdmrep.json.
	Origins []Origin
	TDMRep  *Origin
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
	// Replaced are other addresses of Page, which differ only in what makes no difference.
	Replaced []Twin
	// Superseded is where Entry redirected to last time, if that was only itself with a session.
	Superseded site.URL
	// IdleParameters, unless it is empty, replaces the site's.
	IdleParameters string
	// RetryRefused is how many of the site's last refused URLs are to be tried again after its rest.
	RetryRefused int
	// Rest, when set, ends the visit and gives the site back.
	Rest *Rest
}

// Complete writes a step if the lease still holds, and refreshes the site's
// settings in state. If the URL was excluded while its request was under way,
// the response is thrown away and the step's outcome becomes Excluded.
func (s *Store) Complete(ctx context.Context, lease Lease, step *Step, state *SiteState) error {
	held := false
	err := s.write(ctx, "saving a step", db.CrawlStep, func(c *conn) error {
		if c.Dialect.RowLocks {
			c.frontier().lockSites(step.sites(lease)...)
		}
		held = c.frontier().refreshSettings(lease, state)
		if held {
			c.complete(lease, step)
		}
		return nil
	})
	if err == nil && !held {
		return ErrLeaseLost
	}
	state.IdleParameters = cmp.Or(step.IdleParameters, state.IdleParameters)
	return err
}

// sites returns those whose rows the step may change.
func (step *Step) sites(lease Lease) []site.Site {
	names := sitesTouched(lease, step.Found)
	if step.Onward != nil {
		names = append(names, step.Onward.URL.Site)
	}
	if awaiting, found := siteAwaiting(step.Errand); found {
		names = append(names, awaiting)
	}
	return names
}

func (c *conn) complete(lease Lease, step *Step) {
	c.frontier().savePace(lease.Site, step.Pace)
	if step.Fetch != nil && c.stopsSender(step.Fetch) && c.Err == nil {
		step.discardResponse()
	}
	if step.Entry != nil {
		c.completeEntry(step)
	}
	if step.Fetch != nil {
		c.frontier().logFetch(lease.Site, *step.Fetch)
	}
	for i := range step.Origins {
		c.frontier().saveOrigin(&step.Origins[i])
		c.fallBackToHTTP(&step.Origins[i])
	}
	if step.TDMRep != nil {
		c.frontier().saveTDMRep(step.TDMRep)
	}
	if step.UsedOrigin != "" || step.Idle {
		c.Exec(`UPDATE origins SET used = TRUE WHERE site = $1 AND NOT used AND $2 IN (origin, '')`, lease.Site, step.UsedOrigin)
	}
	if step.Errand != nil || step.Onward != nil {
		c.completeErrand(step)
	}
	c.frontier().discover(lease.Site, step.Found)
	c.frontier().noteSkipped(lease.Site, step.Found.Skipped)
	if step.IdleParameters != "" {
		c.Exec(`UPDATE sites SET idle_parameters = $2 WHERE site = $1`, lease.Site, step.IdleParameters)
	}
	if step.RetryRefused > 0 {
		c.frontier().retryRefused(lease.Site, step.RetryRefused)
	}
	if step.Rest != nil {
		c.frontier().release(lease, *step.Rest)
	}
}

func (c *conn) stopsSender(f *Fetch) bool {
	if f.Bot == "" {
		return c.checkOne(f.URL).Excluded()
	}
	return c.checkOneEveryUse(f.URL).For(f.Uses).Excluded()
}

func (c *conn) completeErrand(step *Step) {
	if awaiting, found := siteAwaiting(step.Errand); found {
		c.frontier().reconsider(awaiting)
	}
	if step.Onward != nil {
		c.frontier().sendErrand(step.Onward)
		return
	}
	c.frontier().endErrand(step.Errand)
	if step.Errand.Purpose == ForProof {
		c.completeCheck(step)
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
	case step.Page != nil && c.isExcluded(cmp.Or(step.Page.Canonical, entry.LeadsTo)):
		step.markDuplicate()
		c.dropAliasElsewhere(entry)
	case step.Page != nil && !step.Archive && c.isKept(entry.URL.Site, step.Page.Canonical):
		step.markDuplicate()
		c.deletePage(urlRow{id: entry.ID, url: entry.URL})
	case step.Page != nil:
		c.completePage(step)
	case step.DropPage:
		c.dropPage(urlRow{id: entry.ID, url: entry.URL}, entry.Outcome, step.Archive)
	case step.Confirm && c.dropAliasElsewhere(entry):
		step.markDuplicate()
	case step.Confirm:
		c.Exec(`UPDATE pages SET fetched_at = $2 WHERE id = $1 AND gone_at IS NULL AND NOT withdrawn`, entry.ID, c.Now)
		c.addPreferences(entry.ID, step.Stated)
		c.addRestrictions(entry, step.Restricted)
	}
	c.frontier().updateEntry(step.Entry)
	if step.Superseded != (site.URL{}) {
		c.retireSession(step)
	}
}

func (c *conn) retireSession(step *Step) {
	old, known := c.frontier().entry(step.Superseded)
	if known && !old.Seeded && old.FoundAs == AsRedirect {
		c.dropPage(urlRow{id: old.ID, url: old.URL}, Repeated, step.Archive)
		c.frontier().markRepeated(old.ID, step.Entry.URL)
	}
}

func (c *conn) completePage(step *Step) {
	if !c.savePage(step.Entry, step.Page, step.Archive) {
		step.discardResponse()
		return
	}
	for _, twin := range step.Replaced {
		if !step.Archive && c.deletePage(urlRow{id: twin.ID, url: twin.URL}) {
			c.frontier().markRepeated(twin.ID, step.Entry.URL)
		}
	}
}

func (step *Step) markDuplicate() {
	step.Entry.Outcome, step.Fetch.Outcome = Duplicate, Duplicate
	step.Entry.ETag, step.Entry.Modified = nil, nil
}
