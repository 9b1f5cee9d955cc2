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
	v.rules = &originRules{Origin: origin, file: robots.Parse(origin.Robots)}
	v.crawlDelay = max(v.crawlDelay, v.rules.file.Delay(v.names))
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
	changed := v.changedRules
	v.changedRules = nil
	if len(step.Origins) == 0 {
		return nil // the response was thrown away
	}
	for _, rules := range changed {
		err := v.store.ApplyRobots(ctx, rules.Root, func(u site.URL) store.Outcome {
			switch {
			case !rules.file.Check(v.names, u.Target).Allowed:
				return store.Disallowed
			case rules.file.Usage(v.names, u.Target).RefusesAny(v.Policy.Bot.Uses):
				return store.UseRefused
			}
			return ""
		})
		if err != nil {
			return err
		}
	}
	return nil
}
