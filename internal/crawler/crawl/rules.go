package crawl

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/crawler/extract"
	"github.com/doorstep-bot/doorstep/internal/domain/robots"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store"
)

// originRules is an origin's stored rules, parsed.
type originRules struct {
	store.Origin
	file   *robots.File
	tdmRep extract.TDMRep
}

func parseRules(origin store.Origin) *originRules {
	rules := &originRules{Origin: origin, file: robots.Parse(origin.Robots)}
	rules.tdmRep, _ = extract.ParseTDMRep(origin.TDMRep) // only a readable one is kept
	return rules
}

// usage returns what an origin's files say about a URL's use.
func (r *originRules) usage(names []string, u site.URL) usage.Preferences {
	return r.file.Usage(names, u.Target).Merge(r.tdmRep.Usage(u.Target))
}

// use marks the reading as spent and returns its origin if that is news.
func (r *originRules) use() site.Origin {
	if r == nil || r.Used || r.ReadAt.IsZero() {
		return ""
	}
	r.Used = true
	return r.Root.Origin()
}

func (v *visit) checkRules(u site.URL) (verdict robots.Verdict) {
	v.loans.compute(func() { verdict = v.rules.file.Check(v.sender.names, u.Target) })
	return verdict
}

// dropLargeRules is for a wait of any length, during which others need the budget.
func (v *visit) dropLargeRules() {
	if v.loans.rules.amount > 0 {
		v.rules = nil
		v.loans.rules.giveBack()
	}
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
	v.crawlDelay = max(v.crawlDelay, v.rules.file.Delay(v.sender.names))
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
	v.loans.compute(func() { v.rules = parseRules(origin) })
	return nil
}

func (v *visit) rulesAreFresh() bool {
	return !v.rules.ReadAt.IsZero() && v.Policy.Crawl.RobotsFresh(v.store.Now().Sub(v.rules.ReadAt), v.rules.Used)
}
