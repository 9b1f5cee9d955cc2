package crawl

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/extract"
	"github.com/doorstep-bot/doorstep/internal/robots"
	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/internal/usage"
	"github.com/doorstep-bot/doorstep/store"
)

// originRules is an origin's stored rules, parsed.
type originRules struct {
	store.Origin
	file *robots.File
}

// use marks the reading as spent and returns its origin if that is news.
func (r *originRules) use() site.Origin {
	if r == nil || r.Used || r.ReadAt.IsZero() {
		return ""
	}
	r.Used = true
	return r.Root.Origin()
}

func (v *visit) loadRules(ctx context.Context, u site.URL) error {
	if v.rules != nil && v.rules.Root == u.At("/") {
		return nil
	}
	origin, err := v.store.Origin(ctx, u)
	if err != nil {
		return err
	}
	if err := v.holdRules(ctx, origin); err != nil {
		return err
	}
	v.crawlDelay = max(v.crawlDelay, v.rules.file.Delay(v.names))
	return nil
}

// holdRules parses an origin's rules in place of those that were held.
func (v *visit) holdRules(ctx context.Context, origin store.Origin) error {
	v.rules = nil
	v.loans.rules.giveBack()
	if size := int64(len(origin.Robots) + len(origin.TDMRep)); size > freeRulesBytes {
		if err := v.loans.rules.take(ctx, size*memoryPerRulesByte); err != nil {
			return err
		}
	}
	v.loans.compute(func() { v.rules = &originRules{Origin: origin, file: robots.Parse(origin.Robots)} })
	return nil
}

func (v *visit) rulesAreFresh() bool {
	return !v.rules.ReadAt.IsZero() && v.Policy.Crawl.RobotsFresh(v.store.Now().Sub(v.rules.ReadAt), v.rules.Used)
}

// usageOf returns what an origin's files say about a URL's use.
func (v *visit) usageOf(rules *originRules, u site.URL) usage.Preferences {
	return extract.TDMRep(rules.TDMRep, u.Target, rules.file.Usage(v.names, u.Target))
}

// applyChangedRules runs after the commit that stored them. Should it be cut
// short, each page still meets the new rules at its revisit.
func (v *visit) applyChangedRules(ctx context.Context, step *store.Step) error {
	changed := v.changedOrigins
	v.changedOrigins = nil
	if len(step.Origins) == 0 {
		return nil // the response was thrown away
	}
	for _, origin := range changed {
		if err := v.holdRules(ctx, origin); err != nil {
			return err
		}
		err := v.store.ApplyRobots(ctx, origin.Root, v.refusalByRules)
		v.rules = nil
		if err != nil {
			return err
		}
	}
	return nil
}

// refusalByRules returns why a page may no longer be kept, if it may not.
func (v *visit) refusalByRules(u site.URL) (refusal store.Outcome) {
	v.loans.compute(func() {
		switch {
		case !v.rules.file.Check(v.names, u.Target).Allowed:
			refusal = store.Disallowed
		case v.rules.file.Usage(v.names, u.Target).RefusesAny(v.Policy.Bot.Uses):
			refusal = store.UseRefused
		}
	})
	return refusal
}
