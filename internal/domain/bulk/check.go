package bulk

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/dnsrecord"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

const (
	// A list waits for this many tries at a domain whose ration is used up, so that nobody can lock its owner out.
	probes      = 4
	longestWait = 20 * time.Second
	// A name is asked about this often before its failure stands.
	attempts   = 2
	retryAfter = time.Second
	// A check gives up on the rest after so long, or so many more failures than answers.
	longestCheck = 10 * time.Minute
	mostFailures = 100
)

// Check decides, for one pass over a list, what to ask of DNS and when. It asks nothing itself.
type Check struct {
	Progress
	rations *Rations
	waiting []*Task
	// places has the names that are, or were, being asked about. Sites share their parents.
	places map[site.Site]*place
	// credit is for the questions that Rations do not give freely.
	credit int
	// failures is how far they outnumber the answers. A site with a record counts as many, so that dead names hide none.
	failures, underWay int
	begunAt, activeAt  time.Time
	mayGoOn            bool
}

type place struct {
	answer              dnsrecord.Answer
	isAsked, isAnswered bool
	failures            int
}

// domainTally is a check's account with one domain.
type domainTally struct {
	name                 site.Site
	tries, credit, gains int
}

// Task is the look-up of one site.
type Task struct {
	// Answers name the places to ask about, of which there may be none. The caller fills them in.
	Answers []dnsrecord.Answer

	row    int
	site   site.Site
	places []site.Site
	domain *domainTally
	// held is what the site's records were known to refuse.
	held     usage.Set
	failedAt time.Time
	payer    payer
}

// NewCheck takes up the rows that are pending. Results must follow the order of all the rows.
func NewCheck(results []Result, progress Progress, rations *Rations, now time.Time) *Check {
	c := &Check{Progress: progress, rations: rations, places: map[site.Site]*place{}, credit: mostWaste, begunAt: now, activeAt: now}
	domains := map[site.Site]*domainTally{}
	for row, result := range results {
		if result.State() == Stopped {
			c.failures -= reward
		}
		if !result.IsPending() {
			continue
		}
		domain := domainOf(result.Site)
		if domains[domain] == nil {
			domains[domain] = &domainTally{name: domain, credit: mostWaste}
		}
		task := &Task{row: row, site: result.Site, places: dnsrecord.Places(result.Site), domain: domains[domain], held: result.ByRecord}
		for _, name := range task.places {
			c.places[name] = &place{answer: dnsrecord.Answer{Place: name, Failure: errNotAsked}}
		}
		c.waiting = append(c.waiting, task)
	}
	// What is asked before a ration runs out is then a fair sample, and another one next time.
	rand.Shuffle(len(c.waiting), func(i, j int) { c.waiting[i], c.waiting[j] = c.waiting[j], c.waiting[i] })
	slices.SortStableFunc(c.waiting, func(a, b *Task) int { return cmp.Compare(len(a.held.List()), len(b.held.List())) })
	return c
}

// errNotAsked keeps a finding from lifting what it has not looked for.
var errNotAsked = errors.New("not asked")

// Next returns the tasks to begin now, so that about width questions are under way. Each must be given to Note.
func (c *Check) Next(width int, now time.Time) (begun []*Task) {
	c.rations.mu.Lock()
	defer c.rations.mu.Unlock()
	c.mayGoOn = false
	if c.failures > mostFailures || now.Sub(c.begunAt) > longestCheck {
		return nil
	}
	isFull := false
	c.waiting = slices.DeleteFunc(c.waiting, func(task *Task) bool {
		isFull = isFull || max(c.underWay, len(begun)) >= width || !c.rations.pace.hasToken(everyone, now)
		if isFull || !c.begin(task, now) {
			return false
		}
		begun = append(begun, task)
		return true
	})
	c.mayGoOn = c.mayGoOn || isFull || len(begun) > 0
	return begun
}

func (c *Check) begin(task *Task, now time.Time) bool {
	var unknown []dnsrecord.Answer
	for _, name := range task.places {
		if c.places[name].isAsked {
			return false // a parent's answer may speak for this site too
		}
		if !c.places[name].isAnswered {
			unknown = append(unknown, dnsrecord.Answer{Place: name})
		}
	}
	if c.findingOf(task).Refused() == usage.Everything {
		unknown = nil
	}
	if len(unknown) > 0 && !c.pay(task, len(unknown), now) {
		return false
	}
	c.rations.pace.take(everyone, len(unknown), now)
	for _, answer := range unknown {
		c.places[answer.Place].isAsked = true
	}
	task.Answers = unknown
	c.underWay += len(unknown)
	c.activeAt = now
	return true
}

// pay takes questions from the rations as if they would be wasted. A gain brings them back.
func (c *Check) pay(task *Task, questions int, now time.Time) bool {
	rations, domain := c.rations, task.domain
	task.payer = c.payerOf(task, now)
	if domain.credit <= 0 || task.payer == byList && c.credit <= 0 {
		return false
	}
	if domain.gains > 0 && !rations.gainsPerDomain.hasToken(domain.name, now) {
		return false
	}
	if now.Sub(task.failedAt) < retryAfter {
		c.mayGoOn = true
		return false
	}
	if !rations.perDomain.hasToken(domain.name, now) {
		c.mayGoOn = c.mayGoOn || domain.tries < probes && now.Sub(c.activeAt) < longestWait
		return false
	}
	rations.perDomain.take(domain.name, questions, now)
	domain.credit -= questions
	domain.tries++
	switch task.payer {
	case byRations:
		rations.perSite.take(task.site, 1, now)
		rations.overall.take(everyone, questions, now)
	case byList:
		c.credit -= questions
	case byDomain:
	}
	return true
}

// payer says who is charged for a question besides its domain.
type payer int

const (
	byRations payer = iota
	byList
	// byDomain is for a domain that has had a gain, and so earns its own questions.
	byDomain
)

func (c *Check) payerOf(task *Task, now time.Time) payer {
	switch {
	case task.domain.gains > 0:
		return byDomain
	case c.IsRationed, task.held != usage.Nothing:
		return byList
	case !c.rations.perSite.hasToken(task.site, now), !c.rations.overall.hasToken(everyone, now):
		return byList
	}
	return byRations
}

// reward adds to the list's credit only once for a domain, since one wildcard record makes any number of gains there.
func (c *Check) reward(task *Task, now time.Time) {
	c.rations.mu.Lock()
	defer c.rations.mu.Unlock()
	questions, domain := len(task.Answers), task.domain
	c.rations.perDomain.give(domain.name, questions+reward, now)
	c.rations.gainsPerDomain.take(domain.name, questions, now)
	domain.credit += questions + reward
	switch task.payer {
	case byRations:
		c.rations.perSite.give(task.site, 1, now)
		c.rations.overall.give(everyone, questions, now)
	case byList:
		c.credit += questions
	case byDomain:
	}
	if domain.gains == 0 {
		c.credit += reward
	}
	domain.gains++
	c.failures -= reward
}

// Note takes a task's answers. The finding must be saved before Progress is.
func (c *Check) Note(task *Task, now time.Time) dnsrecord.Finding {
	c.underWay -= len(task.Answers)
	c.activeAt, c.mayGoOn = now, true
	for _, answer := range task.Answers {
		c.remember(answer)
	}
	finding := c.findingOf(task)
	fresh := dnsrecord.Finding{Site: task.site, Answers: task.Answers}
	if !task.held.Includes(fresh.Refused()) {
		c.reward(task, now)
		task.held = task.held.With(fresh.Refused())
	}
	switch {
	case !finding.Failed() || finding.Refused() == usage.Everything:
		c.Outcomes[task.row] = Answered
	case slices.ContainsFunc(task.places, func(name site.Site) bool { return !c.places[name].isAnswered }):
		task.failedAt = now
		c.waiting = append(c.waiting, task)
	default:
		c.Outcomes[task.row] = Failed
	}
	return finding
}

func (c *Check) remember(answer dnsrecord.Answer) {
	known := c.places[answer.Place]
	if answer.Failure == nil {
		c.failures--
	} else {
		c.failures++
		known.failures++
	}
	known.answer = dnsrecord.Answer{Place: answer.Place, Records: joined(answer.Records), Failure: answer.Failure}
	known.isAsked, known.isAnswered = false, answer.Failure == nil || known.failures >= attempts
}

func (c *Check) findingOf(task *Task) dnsrecord.Finding {
	finding := dnsrecord.Finding{Site: task.site, AskedAt: c.begunAt}
	for _, name := range task.places {
		finding.Answers = append(finding.Answers, c.places[name].answer)
	}
	return finding
}

// IsOver is true once nothing is under way, and nothing more can be begun.
func (c *Check) IsOver() bool { return c.underWay == 0 && (len(c.waiting) == 0 || !c.mayGoOn) }

// End gives up on the sites that still wait, and returns what their parents' records say of them.
func (c *Check) End() (findings []dnsrecord.Finding) {
	for _, task := range c.waiting {
		c.Outcomes[task.row] = PutOff
		if !task.failedAt.IsZero() {
			c.Outcomes[task.row] = Failed
		}
		if finding := c.findingOf(task); finding.Refused() != usage.Nothing {
			findings = append(findings, finding)
		}
	}
	c.IsDone = true
	return findings
}
