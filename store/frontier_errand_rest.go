package store

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// ErrandRest returns the longest of the waits that hold even for an errand that
// a person has asked for. Its reason is WaitNone if that is under a minute.
func (f *frontier) ErrandRest(ctx context.Context, name site.Site, purpose Purpose, crawl policy.Crawl) (Rest, error) {
	crawlDelay, err := f.CrawlDelay(ctx, name)
	if err != nil {
		return Rest{}, err
	}
	c := f.read(ctx, "reading a site's rest")
	state, resting, _ := c.state(name)
	if resting.Reason == WaitUnreachableBot {
		return Rest{Reason: resting.Reason}, c.Err
	}
	limits := crawl.LimitsFor(name).And(state.Staff).And(state.Owner.Limits)
	var rest Rest
	rest.Extend(state.BackoffUntil, WaitBackoff)
	if gapEnds := state.LastDone.Add(crawl.Gap(limits, crawlDelay, state.LastTook)); gapEnds.Sub(c.Now) >= time.Minute {
		rest.Extend(gapEnds, WaitPace)
	}
	if limits.DailyCap > 0 {
		rest.Extend(c.capEnds(name, limits.CapFor(purpose.work())), WaitCap)
	}
	rest.Extend(state.Owner.QuietUntil(db.Latest(c.Now, rest.Until)), WaitQuiet)
	if !rest.Until.After(c.Now) {
		return Rest{}, c.Err
	}
	return rest, c.Err
}
