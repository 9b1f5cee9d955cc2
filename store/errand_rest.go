package store

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/policy"
	"github.com/doorstep-bot/doorstep/internal/site"
)

// ErrandRest returns the longest of the waits that hold even for an errand that
// a person has asked for. Its reason is WaitNone if that is under a minute.
func (s *Store) ErrandRest(ctx context.Context, name site.Site, purpose Purpose, crawl policy.Crawl) (Rest, error) {
	crawlDelay, err := s.CrawlDelay(ctx, name)
	if err != nil {
		return Rest{}, err
	}
	var state SiteState
	var waiting Wait
	c := s.read(ctx)
	c.get(append(state.fields(), &waiting), `SELECT `+stateColumns+`, waiting FROM sites WHERE site = $1`, name)
	if waiting == WaitUnreachableBot {
		return Rest{Reason: waiting}, c.err
	}
	limits := crawl.LimitsFor(name).And(state.Staff).And(state.Owner.Limits)
	var rest Rest
	rest.Extend(state.BackoffUntil, WaitBackoff)
	if gapEnds := state.LastDone.Add(crawl.Gap(limits, crawlDelay, state.LastTook)); gapEnds.Sub(c.now) >= time.Minute {
		rest.Extend(gapEnds, WaitPace)
	}
	if limits.DailyCap > 0 {
		rest.Extend(c.capEnds(name, limits.CapFor(purpose.work())), WaitCap)
	}
	rest.Extend(state.Owner.QuietUntil(latest(c.now, rest.Until)), WaitQuiet)
	if !rest.Until.After(c.now) {
		return Rest{}, c.err
	}
	return rest, c.err
}
