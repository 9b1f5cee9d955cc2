package policy

import (
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
)

// Figures returns the few numbers that an owner looks for first. Each bears the
// name of the promise that it comes from, and is left out where that is not made.
func (p Policy) Figures() []phrase.Arg {
	c := p.Crawl
	_, firstRevisit, _ := c.revisitRange()
	figures := []phrase.Arg{
		phrase.Number("one_at_a_time", 1),
		phrase.Span("min_delay", c.MinDelay),
		phrase.Number("daily_cap", c.DailyCap),
		phrase.Span("revisit", firstRevisit),
	}
	if c.RobotsTTL > 0 {
		figures = append(figures, phrase.Span("robots_ttl", c.RobotsTTL))
	}
	promises := p.Promises()
	return slices.DeleteFunc(figures, func(figure phrase.Arg) bool {
		return !slices.ContainsFunc(promises, func(promise Promise) bool { return promise.Name == figure.Name })
	})
}
