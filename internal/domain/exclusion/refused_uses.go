package exclusion

import (
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/dates"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// RefusedUses has for each use the time since which it is refused, or zero.
type RefusedUses [len(usage.Uses)]time.Time

// RefusedUses dates each use by its earliest exclusion.
func (v Verdict) RefusedUses() (refused RefusedUses) {
	for i, use := range usage.Uses {
		for _, e := range v.For(usage.SetOf(use)) {
			refused[i] = dates.Earliest(refused[i], e.Since)
		}
	}
	return refused
}

// Uses returns those that are refused.
func (r RefusedUses) Uses() usage.Set {
	refused := usage.Nothing
	for i, use := range usage.Uses {
		if !r[i].IsZero() {
			refused = refused.With(usage.SetOf(use))
		}
	}
	return refused
}

// Stop returns since when a bot has been stopped, or zero.
func (r RefusedUses) Stop(bot policy.Bot) (since time.Time) {
	for i, use := range usage.Uses {
		if slices.Contains(bot.Uses, use) {
			since = dates.Earliest(since, r[i])
		}
	}
	return since
}

// StopAll returns since when every bot has been stopped, or zero.
func (r RefusedUses) StopAll(terms *policy.Policy) (since time.Time) {
	for _, bot := range terms.Each() {
		stopped := r.Stop(bot.Bot)
		if stopped.IsZero() {
			return stopped
		}
		since = dates.Latest(since, stopped)
	}
	return since
}

// cover returns since when all of the uses have been refused, or zero.
func (r RefusedUses) cover(uses usage.Set) (since time.Time) {
	if !r.Uses().Includes(uses) {
		return since
	}
	for i, use := range usage.Uses {
		if uses.Has(use) {
			since = dates.Latest(since, r[i])
		}
	}
	return since
}
