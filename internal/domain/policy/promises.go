package policy

import (
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/reservation"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// Topic groups promises under a heading of the bot page.
type Topic string

// The topics, in the order of the page.
const (
	TopicRobots  Topic = "robots"
	TopicPace    Topic = "pace"
	TopicReading Topic = "reading"
	TopicKeeping Topic = "keeping"
)

// Promise is one published sentence. Name is what the policy's field tags and
// docs/reference/promises.md call it, whichever wording applies.
type Promise struct {
	Name  string
	Topic Topic
	phrase.Phrase
}

type promiseList struct {
	topic    Topic
	promises []Promise
}

func (l *promiseList) add(name string, args ...phrase.Arg) { l.addWording(name, "", args...) }

func (l *promiseList) addWording(name, wording string, args ...phrase.Arg) {
	id := "promise_" + name
	if wording != "" {
		id += "_" + wording
	}
	l.promises = append(l.promises, Promise{Name: name, Topic: l.topic, Phrase: phrase.New(phrase.ID(id), args...)})
}

// addUnlessZero has a sentence of its own for a figure of 0, which would read as nonsense.
func (l *promiseList) addUnlessZero(isZero bool, name string, args ...phrase.Arg) {
	if isZero {
		l.addWording(name, "zero", args...)
		return
	}
	l.add(name, args...)
}

func (l *promiseList) addIf(applies bool, name string, args ...phrase.Arg) {
	if applies {
		l.add(name, args...)
	}
}

// Promises lists what the bot page says under this policy.
func (p Policy) Promises() (made []Promise) {
	for _, promise := range p.builtInPromises() {
		if !p.Makes(promise.Name) {
			continue
		}
		if !p.Enforces(promise.Name) && slices.Contains(detailed, promise.ID) {
			promise.ID += "_stated"
		}
		made = append(made, promise)
	}
	return made
}

// OptOutPromise is the sentence of on_opt_out, for a policy that makes it.
func (p Policy) OptOutPromise() phrase.Phrase {
	made := p.Promises()
	return made[slices.IndexFunc(made, func(promise Promise) bool { return promise.Name == "on_opt_out" })].Phrase
}

// detailed are the sentences that go beyond their promise's name, into how Doorstep keeps it.
// Each has a barer one for a promise that rests on the operator's word.
var detailed = []phrase.ID{
	"promise_stop", "promise_record", "promise_crawl_delay", "promise_backoff", "promise_refusals", "promise_retry_after",
	"promise_revisit", "promise_recrawl", "promise_get_only", "promise_redirects", "promise_sitemaps", "promise_other_files",
	"promise_keep_text", "promise_keep_pages", "promise_keep_versions", "promise_gone", "promise_gone_versions",
	"promise_on_opt_out_hide",
}

func (p Policy) builtInPromises() []Promise {
	c, list := p.Crawl, promiseList{topic: TopicRobots}
	list.add("stop")
	list.add("record")
	list.add("robots", phrase.Text("Name", p.Bot.Name))
	list.addIf(len(p.Bot.FormerNames) > 0, "former_names", phrase.List("Names", p.Bot.FormerNames))
	list.addUnlessZero(c.RobotsTTL == 0, "robots_ttl", phrase.Span("Time", c.RobotsTTL), phrase.Span("Longest", Day))
	list.add("robots_errors")
	list.add("directives")
	list.addUnlessZero(len(p.Bot.Uses) == 0, "usage")
	list.addIf(p.Bot.Mines(), "tdmrep")
	if p.Bot.Mines() {
		list.addWording("reservations", string(p.Oversight()), phrase.List("Files", p.Bot.reservingFiles()), phrase.Bytes("Size", TagsWithin))
	}
	list.addIf(!c.KeepNoAI, "noai")

	list.topic = TopicPace
	list.add("one_at_a_time")
	list.addIf(c.MinDelay > 0, "min_delay", phrase.Span("Time", c.MinDelay))
	list.add("crawl_delay")
	list.addIf(c.LatencyFactor > 0, "latency", phrase.Count(c.LatencyFactor))
	list.addIf(c.AddressDelay > 0, "address_delay", phrase.Span("Time", c.AddressDelay))
	list.addIf(c.DailyCap > 0, "daily_cap", phrase.Count(c.DailyCap))
	list.add("backoff", phrase.Span("Times", c.Backoff...))
	list.add("refusals", phrase.Number("Number", RefusalsBeforeRest))
	list.addUnlessZero(c.MaxRetryAfter == 0, "retry_after", phrase.Span("Time", c.MaxRetryAfter))
	list.promises = append(list.promises, Promise{Name: "revisit", Topic: TopicPace, Phrase: c.revisitPromise()})
	list.add("recrawl")
	list.add("validators")

	list.topic = TopicReading
	list.add("identity")
	list.addIf(p.Bot.Signature != Unsigned, "signed")
	list.add("get_only")
	list.addWording("scope", string(c.Scope))
	list.addUnlessZero(c.MaxDepth == 0, "depth", phrase.Count(c.MaxDepth))
	list.add("redirects", phrase.Count(c.MaxRedirects))
	list.add("size", phrase.Bytes("Size", c.MaxPageBytes), phrase.Span("Time", c.Timeout))
	list.add("sitemaps", phrase.Bytes("Size", c.MaxSitemapBytes))
	list.add("other_files")
	list.add("traps", phrase.Number("Limit", c.MaxURLsPerSite), phrase.Count(c.MaxPathRepeats))
	list.add("proof_checks", phrase.Count(JobsPerDay))

	list.topic = TopicKeeping
	list.addWording("keep", string(c.Keep))
	list.addIf(len(c.Topics) > 0, "topics", phrase.List("Words", c.Topics))
	list.addIf(c.Search, "search")
	if c.Archives() {
		list.addWording("gone", "versions")
	} else {
		list.add("gone")
	}
	return append(list.promises, Promise{Name: "on_opt_out", Topic: TopicKeeping, Phrase: p.optOutPromise()})
}

// TagsWithin is how much of a page the inspecting proxy searches for tags. None of it is passed on until then.
const TagsWithin = 128 << 10

// reservingFiles are those that are read for a bot that mines, beside the licences.
func (b Bot) reservingFiles() []string {
	files := []string{string(reservation.Robots), string(reservation.TDMRep)}
	if b.UseSet().Has(usage.TrainAI) {
		files = append(files, string(reservation.AITxt))
	}
	return files
}

// revisitPromise says how often a page is read again.
func (c Crawl) revisitPromise() phrase.Phrase {
	shortest, first, longest := c.revisitRange()
	if shortest == longest {
		return phrase.New("promise_revisit_fixed", phrase.Span("Time", first))
	}
	if shortest == 0 {
		return phrase.New("promise_revisit_zero", phrase.Span("Time", first), phrase.Span("Longest", longest))
	}
	return phrase.New("promise_revisit", phrase.Span("Time", first), phrase.Span("Shortest", shortest), phrase.Span("Longest", longest))
}

// optOutPromise says what an opt-out, and an owner's exclusion, do to pages already read.
func (p Policy) optOutPromise() phrase.Phrase {
	c := p.Crawl
	grace := phrase.Span("Time", c.RemovalGrace)
	switch {
	case c.OnOptOut == KeepOnOptOut:
		return phrase.New("promise_on_opt_out_keep")
	case c.OptOutsDeleted && c.RemovalGrace == 0:
		return phrase.New("promise_on_opt_out_zero")
	case c.OptOutsDeleted:
		return phrase.New("promise_on_opt_out_remove", grace)
	case c.RemovalGrace == 0 && p.IsBuiltIn(): // no other sentence speaks of the grace
		return phrase.New("promise_on_opt_out_hide_zero")
	}
	return phrase.New("promise_on_opt_out_hide", grace)
}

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
