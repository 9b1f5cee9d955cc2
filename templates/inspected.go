package templates

import (
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/robots"
	"github.com/doorstep-bot/doorstep/store/reports"
)

// statesOf says how crawling stands at a site: for the bots that a proxy inspects, and for the built-in crawler.
func statesOf(v View, r *reports.SiteReport, paused bool) []string {
	if !v.Policy.HasInspected() {
		return []string{v.Say(whyWaiting(v, r, paused))}
	}
	var states []string
	isLetThrough := func(bot policy.Policy) bool { return bot.Bot.Inspected && r.RefusedUses.Stop(bot.Bot).IsZero() }
	if names := v.Policy.NamesWhere(isLetThrough); len(names) > 0 {
		states = append(states, aboutBots(v, names, whyProxyWaits(v, r, paused)))
	}
	if v.Policy.IsBuiltIn() {
		states = append(states, aboutBots(v, []string{v.Policy.Bot.Name}, whyWaiting(v, r, paused)))
	}
	return states
}

func aboutBots(v View, names []string, text phrase.Phrase) string {
	if !v.Policy.HasSeveral() {
		return v.Say(text)
	}
	return v.T("format_about_bot", phrase.List("Name", names), phrase.Text("Text", v.Say(text)))
}

// whyProxyWaits says nothing of a queue, since the crawlers behind a proxy keep their own.
func whyProxyWaits(v View, r *reports.SiteReport, paused bool) phrase.Phrase {
	until := func(id phrase.ID, at time.Time) phrase.Phrase { return phrase.New(id, phrase.Moment("Moment", at)) }
	switch {
	case paused:
		return phrase.New("why_paused")
	case r.Owner.PausedUntil.After(v.Now):
		return until("why_owner", r.Owner.PausedUntil)
	case !r.Owner.QuietUntil(v.Now).IsZero():
		return until("why_quiet", r.Owner.QuietUntil(v.Now))
	case r.CappedUntil.After(v.Now) && r.CappedUntil.After(r.BackoffUntil):
		return until("why_cap", r.CappedUntil)
	case r.BackoffUntil.After(v.Now):
		return until("why_backoff", r.BackoffUntil)
	case r.LastDone.IsZero():
		return phrase.New("why_open")
	}
	return until("why_open_since", r.LastDone)
}

// botDelay is the Crawl-delay that a site asks of one bot.
type botDelay struct {
	name  string
	delay time.Duration
}

// crawlDelays has one entry without a name where all paced bots are asked for the same.
func crawlDelays(v View, r *reports.SiteReport) []botDelay {
	if !v.Policy.HasInspected() {
		return []botDelay{{delay: r.CrawlDelay}}
	}
	files := make([]*robots.File, len(r.Rules))
	for i, origin := range r.Rules {
		files[i] = robots.Parse(origin.Robots)
	}
	var delays []botDelay
	allSame := true
	for _, bot := range v.Policy.Each() {
		if !bot.IsPaced() {
			continue
		}
		own := botDelay{name: bot.Bot.Name}
		for i, file := range files {
			if delay := file.Delay(bot.Bot.Names()); r.Rules[i].StillAsks(delay, v.Now) {
				own.delay = max(own.delay, delay)
			}
		}
		delays = append(delays, own)
		allSame = allSame && own.delay == delays[0].delay
	}
	if allSame {
		return []botDelay{{delay: delays[0].delay}}
	}
	return delays
}

func leastCrawlDelay(v View, r *reports.SiteReport) time.Duration {
	delays := crawlDelays(v, r)
	least := delays[0].delay
	for _, other := range delays {
		least = min(least, other.delay)
	}
	return least
}

// hasOwnQueue is false where only other crawlers have to do with a site.
func hasOwnQueue(v View, r *reports.SiteReport) bool {
	return v.Policy.IsBuiltIn() || !v.Policy.HasInspected() || r.Seeded || r.Pages > 0
}

func isInspected(bot policy.Policy) bool { return bot.Bot.Inspected }
