package crawl

import (
	"context"
	"errors"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/visit"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

// siteCrawl works through one site's jobs and queued URLs, for the length of one visit.
type siteCrawl struct {
	*Crawler
	visit   *visit.Visit
	horizon time.Time

	// takenOver is true until the last holder's disappearance has been counted against a URL.
	takenOver  bool
	inHand     *frontier.Entry
	noRevisits bool
	seen       seenLinks
}

func (c *Crawler) newSiteCrawl(claim frontier.Claim, horizon time.Time) *siteCrawl {
	crawl := &siteCrawl{
		Crawler:   c,
		visit:     c.visitor.NewVisit(claim),
		horizon:   horizon,
		takenOver: claim.TakenOver,
		seen:      seenLinks{},
	}
	crawl.visit.OnPanic = crawl.blameEntryInHand
	return crawl
}

// work returns nil once a step has given the site back.
func (c *siteCrawl) work(ctx context.Context) error {
	for range visit.MaxSteps {
		step, err := c.nextStep(ctx)
		if err != nil {
			return err
		}
		if err := c.visit.Commit(ctx, step); err != nil {
			return err
		}
		if step.Rest != nil {
			return nil
		}
		if c.visit.IsAwaited() {
			break
		}
	}
	return c.visit.Commit(ctx, c.visit.Leave(frontier.Rest{}))
}

// nextStep does the site's next piece of work and returns what it changed.
func (c *siteCrawl) nextStep(ctx context.Context) (*store.Step, error) {
	c.inHand = nil
	job, err := c.visit.NextJob(ctx)
	switch {
	case err != nil:
		return nil, err
	case job != nil:
		return c.visit.RunJob(ctx, job)
	case !c.visit.State.Seeded && c.seededOnly():
		return c.visit.Leave(frontier.Rest{Reason: frontier.WaitScope}), nil
	}
	if err := c.visit.ActAs(ctx, c.visitor.BuiltIn); err != nil {
		return nil, err
	}
	entry, err := c.nextEntry(ctx)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return &store.Step{Idle: true, Rest: &frontier.Rest{}}, nil
	case err != nil:
		return nil, err
	case c.takenOver:
		c.takenOver = false
		return &store.Step{Entry: c.suspectedEntry(entry)}, nil
	}
	return c.handle(ctx, entry)
}
