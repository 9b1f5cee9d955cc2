package bulk

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/dnsrecord"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// world is one process with its DNS, on a clock of its own.
type world struct {
	*testing.T
	rations *Rations
	now     time.Time
	answer  func(place string) dnsrecord.Answer
	refused map[site.Site]usage.Set
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	return &world{T: t, rations: NewRations(), now: time.Unix(2e9, 0), answer: none, refused: map[site.Site]usage.Set{}}
}

func none(string) dnsrecord.Answer { return dnsrecord.Answer{} }

func recordWhere(has func(place string) bool, record dnsrecord.Record) func(string) dnsrecord.Answer {
	return func(place string) (answer dnsrecord.Answer) {
		if has(place) {
			answer.Records = []dnsrecord.Record{record}
		}
		return answer
	}
}

func startsWith(start string) func(string) bool {
	return func(place string) bool { return strings.HasPrefix(place, start) }
}

type tally struct {
	questions, stopped int
	outcomes           map[Outcome]int
	took               time.Duration
}

const listSize = 1000

func (w *world) check(pattern string, size int, isRationed bool) tally {
	results := make([]Result, size)
	for i := range results {
		name := site.Site(fmt.Sprintf(pattern, i))
		results[i] = Result{Row: Row{Site: name}, ByRecord: w.refusedAt(name)}
	}
	start, seen := w.now, tally{outcomes: map[Outcome]int{}}
	check := NewCheck(results, Progress{Outcomes: make([]Outcome, size), IsRationed: isRationed}, w.rations, w.now)
	for !check.IsDone {
		tasks := check.Next(64, w.now)
		w.now = w.now.Add(100 * time.Millisecond)
		var findings []dnsrecord.Finding
		for _, task := range tasks {
			for i, asked := range task.Answers {
				task.Answers[i] = w.answer(string(asked.Place))
				task.Answers[i].Place = asked.Place
				seen.questions++
			}
			findings = append(findings, check.Note(task, w.now))
		}
		if check.IsOver() {
			findings = append(findings, check.End()...)
		}
		for _, finding := range findings {
			w.refused[finding.Site] = w.refusedAt(finding.Site).With(finding.Refused())
		}
	}
	for i, result := range results {
		seen.outcomes[check.Outcomes[i]]++
		if w.refusedAt(result.Site) != usage.Nothing {
			seen.stopped++
		}
	}
	seen.took = w.now.Sub(start)
	return seen
}

func (w *world) refusedAt(name site.Site) usage.Set {
	if uses, found := w.refused[name]; found {
		return uses
	}
	return usage.Nothing
}

func (w *world) want(holds bool, what string, seen tally) {
	w.Helper()
	if !holds || seen.outcomes[Pending] > 0 {
		w.Errorf("%s: %+v", what, seen)
	}
}

func TestMadeUpNamesUnderOneDomainCauseFewQuestions(t *testing.T) {
	for _, pattern := range []string{"s%d.victim.test", "a.b.c.d.e.f.g.h.s%d.victim.test", "s%d.github.io"} {
		t.Run(pattern, func(t *testing.T) {
			w := newWorld(t)
			first := w.check(pattern, 300, false)
			w.want(first.questions <= mostWaste+dnsrecord.MaxPlaces && first.outcomes[PutOff] > 0, "the first list", first)
			again := w.check(strings.Replace(pattern, "s%d", "t%d", 1), 30, false)
			w.want(again.questions <= int(again.took.Seconds())+2*dnsrecord.MaxPlaces, "the next", again)
		})
	}
}

func TestAParentsRecordEarnsNoQuestionsBelowIt(t *testing.T) {
	w := newWorld(t)
	w.answer = recordWhere(startsWith("narrow."), dnsrecord.Record{Uses: usage.AI, Subdomains: true})
	seen := w.check("s%d.narrow.test", listSize, false)
	w.want(seen.stopped == listSize && seen.questions < mostWaste+2*reward, "below a record for some uses", seen)
	w.answer = recordWhere(startsWith("all."), dnsrecord.Record{Subdomains: true})
	seen = w.check("s%d.all.test", listSize, false)
	w.want(seen.outcomes[Answered] == listSize && seen.stopped == listSize && seen.questions == 2, "below a record for all", seen)
}

func TestAWildcardRecordEarnsOnlySoManyQuestions(t *testing.T) {
	w := newWorld(t)
	w.rations.gainsPerDomain.size = listSize
	w.answer = recordWhere(startsWith("s"), dnsrecord.Record{})
	seen := w.check("s%d.wild.test", listSize, false)
	w.want(seen.stopped >= listSize-1, "the first list", seen)
	seen = w.check("second%d.wild.test", listSize, false)
	w.want(seen.questions < mostWaste, "the next", seen)
}

func TestTheSameDomainsAreAskedAboutOnlyTwiceInARow(t *testing.T) {
	w := newWorld(t)
	for _, want := range []int{listSize, listSize, mostWaste} {
		seen := w.check("s%d.test", listSize, false)
		w.want(seen.questions == want && seen.took >= time.Duration(want-100)*time.Second/500, fmt.Sprint(want, " questions"), seen)
	}
	seen := w.check("other%d.test", listSize, true)
	w.want(seen.questions == mostWaste, "a rationed list", seen)
}

func TestAHostWhoPublishesRecordsIsNeverLockedOut(t *testing.T) {
	for _, pattern := range []string{"s%d.test", "s%d.host.test", "shop.c%d.host.test"} {
		t.Run(pattern, func(t *testing.T) {
			w := newWorld(t)
			for range 3 {
				w.check(pattern, 500, false)
			}
			w.answer = recordWhere(startsWith("s"), dnsrecord.Record{})
			seen := w.check(pattern, 500, true)
			w.want(seen.stopped == 500 && seen.took < 6*time.Second, "with records", seen)
			seen = w.check(pattern, 500, false)
			w.want(seen.questions <= mostWaste+dnsrecord.MaxPlaces, "once they are stopped", seen)
		})
	}
}

func TestAFailureIsTriedAgainAndManyEndTheCheck(t *testing.T) {
	w := newWorld(t)
	hasFailed := map[string]bool{}
	failure := dnsrecord.Answer{Failure: errors.New("SERVFAIL")}
	w.answer = func(place string) dnsrecord.Answer {
		if hasFailed[place] {
			return dnsrecord.Answer{Records: []dnsrecord.Record{{}}}
		}
		hasFailed[place] = true
		return failure
	}
	seen := w.check("s%d.flaky.test", 10, false)
	w.want(seen.stopped == 10, "after one failure each", seen)
	w.answer = func(string) dnsrecord.Answer { return failure }
	seen = w.check("s%d.test", listSize, false)
	w.want(seen.questions < 2*mostFailures && seen.outcomes[Answered] == 0, "without any answer", seen)
}

func TestDeadNamesKeepNoRecordFromBeingFound(t *testing.T) {
	w := newWorld(t)
	var published *regexp.Regexp
	w.answer = func(place string) dnsrecord.Answer {
		if published.MatchString(place) {
			return dnsrecord.Answer{Records: []dnsrecord.Record{{}}}
		}
		return dnsrecord.Answer{Failure: errors.New("SERVFAIL")}
	}
	published = regexp.MustCompile(`[0-3]\.`)
	seen := w.check("s%d.test", listSize, false)
	w.want(seen.stopped == 400, "with most names dead", seen)

	w.now = w.now.Add(time.Hour)
	published = regexp.MustCompile(`[0-3]\.|99\.`)
	seen = w.check("s%d.test", listSize, false)
	w.want(seen.stopped == 410, "with a few more records", seen)
}
