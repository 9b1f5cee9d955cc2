package policy

import "slices"

// enforced are the promises that the inspecting proxy keeps for any crawler.
var enforced = []string{
	"stop", "robots", "former_names", "robots_ttl", "robots_errors",
	"one_at_a_time", "min_delay", "crawl_delay", "latency", "address_delay", "daily_cap", "backoff", "retry_after",
	"identity", "signed",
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
			p.Bots[other].Inspected = true
		case found, name == "":
			p.Bot.Inspected = true
		}
	}
	// The proxy looks for owners' tokens too, under the first bot's name.
	if p.HasInspected() && !p.IsBuiltIn() {
		p.Bot.Promises = append(slices.Clone(p.Bot.Promises), "proof_checks")
	}
	return p
}

// IsPaced reports whether robots.txt and the pace are kept for Bot from here.
func (p Policy) IsPaced() bool { return p.IsBuiltIn() || p.Bot.Inspected }

// HasPaced reports whether that is so for any bot.
func (p Policy) HasPaced() bool { return p.IsBuiltIn() || p.HasInspected() }

// HasInspected reports whether any bot's requests pass the inspecting proxy.
func (p Policy) HasInspected() bool {
	return p.Bot.Inspected || slices.ContainsFunc(p.Bots, func(other OtherBot) bool { return other.Inspected })
}
