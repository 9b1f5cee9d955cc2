package crawl

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// Sender is the bot that a request goes out as.
type Sender struct {
	// name is empty for the built-in crawler.
	name       string
	names      []string
	userAgent  string
	uses       usage.Set
	exclusions fetch.Exclusions
}

// introduce makes a Sender for each bot, and one for tokens without a bot, which any refusal stops.
func (c *Crawler) introduce() {
	c.builtIn = &Sender{names: c.names, userAgent: c.UserAgent, exclusions: c.store}
	c.senders = map[string]*Sender{}
	for _, bot := range c.Policy.Each() {
		c.senders[bot.Bot.Name] = c.newSender(bot, bot.Bot.UseSet())
	}
	c.senders[""] = c.newSender(c.Policy, usage.Everything)
}

func (c *Crawler) newSender(bot policy.Policy, uses usage.Set) *Sender {
	return &Sender{
		name: bot.Bot.Name, names: bot.Bot.Names(), userAgent: bot.UserAgent(c.LocalURL),
		uses: uses, exclusions: c.store.ExclusionsFor(uses),
	}
}

// SenderFor takes the name of a token's bot. It returns nil if the policy lists no such bot.
func (c *Crawler) SenderFor(tokenBot string) *Sender {
	if tokenBot == "" {
		return c.senders[""]
	}
	bot, found := c.Policy.Named(tokenBot)
	if !found {
		return nil
	}
	return c.senders[bot.Bot.Name]
}

// senderOfErrand leaves to the built-in crawler what a bot that is no longer listed began.
func (c *Crawler) senderOfErrand(bot string) *Sender {
	if sender := c.SenderFor(bot); bot != "" && sender != nil {
		return sender
	}
	return c.builtIn
}

// become makes the visit's next requests a sender's.
func (v *visit) become(ctx context.Context, sender *Sender) error {
	if v.sender == sender {
		return nil
	}
	delay, err := v.crawlDelayOf(ctx, sender)
	if err == nil {
		v.sender, v.crawlDelay = sender, delay
	}
	return err
}

// crawlDelayOf returns the longest delay that any origin of the site has asked of a sender lately.
func (v *visit) crawlDelayOf(ctx context.Context, sender *Sender) (longest time.Duration, err error) {
	if sender == v.builtIn {
		return v.store.CrawlDelay(ctx, v.lease.Site)
	}
	origins, err := v.store.Origins(ctx, v.lease.Site)
	for _, origin := range origins {
		if delay := v.delayIn(origin.Robots, sender); origin.StillAsks(delay, v.store.Now()) {
			longest = max(longest, delay)
		}
	}
	return longest, err
}

// sendersExclusions answers the gate for whichever bot a visit is at the moment.
type sendersExclusions struct{ visit *visit }

func (s sendersExclusions) Excluded(ctx context.Context, u site.URL) (bool, error) {
	return s.visit.sender.exclusions.Excluded(ctx, u)
}

func (s sendersExclusions) SiteExcluded(ctx context.Context, u site.URL) (bool, error) {
	return s.visit.sender.exclusions.SiteExcluded(ctx, u)
}
