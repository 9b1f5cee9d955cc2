package templates

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/steering"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/robots"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/reports"
)

// LimitValues fills LimitFields in.
func LimitValues(limits policy.Limits) url.Values {
	values := url.Values{}
	for name, number := range map[string]int{"delay": int(limits.Delay / time.Second), "cap": limits.DailyCap} {
		if number > 0 {
			values.Set(name, strconv.Itoa(number))
		}
	}
	return values
}

// RobotsAge says what came of the last reading of an origin's robots.txt, and when.
func RobotsAge(v View, origin *frontier.Origin) phrase.Phrase {
	address := phrase.Text("Address", origin.Root.String()+"robots.txt")
	if origin.ReadAt.IsZero() {
		return phrase.New("robots_unreachable", address)
	}
	age := max(v.Now.Sub(origin.ReadAt), 0)
	for _, unit := range []time.Duration{policy.Day, time.Hour, time.Minute, time.Second} {
		if age >= 2*unit || unit == time.Second {
			age = age.Truncate(unit)
			break
		}
	}
	id := phrase.ID("robots_copy")
	if origin.Status >= 400 {
		id = "robots_absent"
	}
	return phrase.New(id, address, phrase.Moment("Moment", origin.ReadAt), phrase.Span("Time", age))
}

// statesOf says how crawling stands at a site: for the bots that a proxy inspects, and for the built-in crawler.
func statesOf(v View, r *reports.SiteReport, paused bool) (states []string) {
	builtIn := steering.Waiting(v.Now, v.Policy.Policy, r, paused)
	if !v.Policy.HasInspected() {
		return []string{v.Say(builtIn)}
	}
	isLetThrough := func(bot policy.Policy) bool { return bot.Bot.Inspected && r.RefusedUses.Stop(bot.Bot).IsZero() }
	if names := v.Policy.NamesWhere(isLetThrough); len(names) > 0 {
		states = append(states, aboutBots(v, names, steering.WaitingAtProxy(v.Now, r, paused)))
	}
	if v.Policy.IsBuiltIn() {
		states = append(states, aboutBots(v, []string{v.Policy.Bot.Name}, builtIn))
	}
	return states
}

func aboutBots(v View, names []string, text phrase.Phrase) string {
	if !v.Policy.HasSeveral() {
		return v.Say(text)
	}
	return v.T("format_about_bot", phrase.List("Name", names), phrase.Text("Text", v.Say(text)))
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
	return slices.MinFunc(crawlDelays(v, r), func(a, b botDelay) int { return cmp.Compare(a.delay, b.delay) }).delay
}

// hasOwnQueue is false where only other crawlers have to do with a site.
func hasOwnQueue(v View, r *reports.SiteReport) bool {
	return v.Policy.IsBuiltIn() || !v.Policy.HasInspected() || r.Seeded || r.Pages > 0
}

func isInspected(bot policy.Policy) bool { return bot.Bot.Inspected }
