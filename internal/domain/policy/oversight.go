package policy

import (
	"errors"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// Oversight is how much of a bot's conduct is in Doorstep's hands. What may be said of the bot follows from it.
type Oversight string

// The degrees of oversight.
const (
	// Operated is the built-in crawler, which keeps every promise.
	Operated Oversight = "operated"
	// Inspected is a separate program whose every request passes the inspecting proxy.
	Inspected Oversight = "inspected"
	// Advised is a separate program that is told what to do when it asks. Only its operator knows what it does.
	Advised Oversight = "advised"
)

// Oversight returns that of Bot. Only a separate program has a list of promises.
func (p Policy) Oversight() Oversight {
	switch {
	case p.Bot.Observed != "":
		return p.Bot.Observed
	case p.HasQueue():
		return Operated
	}
	return Advised
}

// HasQueue reports whether the configuration describes the built-in crawler, whether or not that has started.
func (p Policy) HasQueue() bool { return !p.Bot.IsOwn() && len(p.Bot.Promises) == 0 }

// IsOwn reports whether the operator has turned the built-in crawler off.
func (b Bot) IsOwn() bool { return b.Crawler == Own }

// ErrOwnCrawler refuses work for a built-in crawler that is off.
var ErrOwnCrawler = errors.New(`bot.crawler is "own", so Doorstep crawls nothing and has no queue; give the addresses to your own crawler`)

// Unstarted returns the policy as it holds on a store where the built-in crawler has never run.
func (p Policy) Unstarted() Policy {
	p.Bot.Observed = Advised
	return p
}

// WithInspected returns the policy as it holds while an inspecting proxy serves these bots' tokens.
// A token without a bot has an empty name, and sends as the first.
func (p Policy) WithInspected(tokenBots []string) Policy {
	p.Bots = slices.Clone(p.Bots)
	for _, name := range tokenBots {
		bot, found := p.Named(name)
		other := slices.IndexFunc(p.Bots, func(other OtherBot) bool { return other.Name == bot.Bot.Name })
		switch {
		case other >= 0:
			p.Bots[other].Observed = Inspected
		case found, name == "":
			p.Bot.Observed = Inspected
		}
	}
	p.Bot.ProxyChecksProofs = p.Has(Inspected)
	return p
}

// Has reports whether any bot is under that oversight.
func (p Policy) Has(oversight Oversight) bool {
	return slices.ContainsFunc(p.Each(), func(bot Policy) bool { return bot.Oversight() == oversight })
}

// IsBuiltIn reports whether Bot is the built-in crawler alone.
func (p Policy) IsBuiltIn() bool { return p.Oversight() == Operated }

// HasOutside reports whether any bot is a separate program, whose stored pages cannot be seen from here.
func (p Policy) HasOutside() bool { return p.HasSeveral() || !p.IsBuiltIn() }

// IsPaced reports whether robots.txt and the pace are kept for Bot from here.
func (p Policy) IsPaced() bool { return p.Oversight() != Advised }

// HasPaced reports whether that is so for any bot.
func (p Policy) HasPaced() bool { return p.IsBuiltIn() || p.Has(Inspected) }

// enforced are the promises that the inspecting proxy keeps for any crawler.
var enforced = []string{
	"stop", "record", "robots", "former_names", "robots_ttl", "robots_errors", "reservations",
	"one_at_a_time", "min_delay", "crawl_delay", "latency", "address_delay", "daily_cap", "backoff", "retry_after",
	"identity", "signed",
}

// Enforces reports whether Doorstep itself keeps a promise for Bot.
func (p Policy) Enforces(name string) bool {
	if name == "proof_checks" && p.Bot.ProxyChecksProofs {
		return true
	}
	return p.IsBuiltIn() || p.Oversight() == Inspected && slices.Contains(enforced, name)
}

// Makes reports whether the page gives a promise: Doorstep enforces it, or the operator has said that it holds.
func (p Policy) Makes(name string) bool {
	// The stop goes without saying, unless a list of promises is all that describes the bot.
	isImplied := name == "stop" && (p.Bot.IsOwn() || len(p.Bot.Promises) == 0)
	return isImplied || p.Enforces(name) || slices.Contains(p.Bot.Promises, name)
}

// KnownUserAgent is empty for a crawler of the operator's own, until they say what it sends.
func (p Policy) KnownUserAgent(local string) string {
	if p.Bot.IsOwn() && p.Bot.UserAgent == "" && !p.Makes("identity") {
		return ""
	}
	return p.UserAgent(local)
}

// CommonLimits returns those that the configuration sets for every bot at a site. An advised bot is not given the general pace.
func (p Policy) CommonLimits(name site.Site) Limits {
	if p.Has(Advised) {
		return Crawl{Sites: p.Crawl.Sites}.LimitsFor(name)
	}
	return p.Crawl.LimitsFor(name)
}
