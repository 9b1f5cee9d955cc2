package handlers

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
)

func typed(address string) url.Values { return url.Values{"site": {address}} }

func (r rig) wantBotsStopped(address, names string) {
	r.Helper()
	var answer statusAnswer
	testbed.Must(r, json.Unmarshal([]byte(r.Get("/status?site="+address, wantJSON).Body), &answer))
	var stopped []string
	for _, bot := range answer.Bots {
		if bot.Excluded || bot.InSection {
			stopped = append(stopped, bot.Name)
		}
	}
	testbed.Equal(r, "bots stopped at "+address, strings.Join(stopped, " "), names)
	testbed.Equal(r, "all are", answer.Excluded || answer.Section != nil, len(stopped) == len(answer.Bots))
}

func TestASecondOptOutAddsToTheFirst(t *testing.T) {
	r := newRig(t, webtest.Lab)
	first := r.Follow(r.Press(r.Get("/"), "Stop AI training only", typed("a.test")))
	r.WantText(first, 200, "Your opt-out is saved", "Searcher Search Not stopped", "Only: AI training", "No promise is made about the pages that Trainer")
	testbed.Lacks(t, first.Text(), "Crawling has stopped", "hidden at once")
	r.wantBotsStopped("a.test", "Trainer")

	second := r.Follow(r.Press(first, "Stop all crawling", nil))
	r.WantText(second, 200, "Crawling has stopped", "Searcher: Any that we store are hidden")
	r.wantBotsStopped("a.test", "Searcher Trainer Assistant")
	r.WantText(r.Follow(r.Press(second, "Undo", nil)), 200, "The opt-out was undone")
	r.wantBotsStopped("a.test", "Trainer") // or a stranger could lift any narrow opt-out this way

	whole := r.Follow(r.OptOut("a.test"))
	narrower := r.Follow(r.Post("/opt-out", url.Values{"site": {"a.test"}, "use": {"search"}}))
	r.WantText(narrower, 200, "More than this was stopped here already")
	r.wantBotsStopped("a.test", "Searcher Trainer Assistant")
	r.Want(r.Press(whole, "Undo", nil), 303)
	r.wantBotsStopped("a.test", "Searcher Trainer")
}

func TestANarrowOptOutCanBeUndone(t *testing.T) {
	r := newRig(t, webtest.Lab)
	done := r.Follow(r.Post("/opt-out", url.Values{"site": {"a.test"}, "use": {"search", "research"}}))
	r.wantBotsStopped("a.test", "Searcher Assistant")
	for range 2 { // a double tap
		r.WantText(r.Follow(r.Press(done, "Undo", nil)), 200, "The opt-out was undone")
	}
	r.wantBotsStopped("a.test", "")
}

func TestANarrowChoiceOutlastsMistakesAndQuestions(t *testing.T) {
	r := newRig(t, webtest.Lab)
	mistake := r.Press(r.Get("/"), "Stop AI training only", typed("co.uk"))
	question := r.Press(mistake, "Stop only this: AI training", typed("host.test/~anna"))
	r.WantText(question, 422, "Is the whole site yours?", "AI training")
	testbed.Lacks(t, strings.ToLower(question.Text()), "stop crawling")
	done := r.Follow(r.Press(question, "Only on host.test/~anna", nil))
	r.WantText(done, 200, "Your opt-out is saved", "in this section only")
	r.wantBotsStopped("host.test/~anna/cv", "Trainer")
	r.Follow(r.Press(done, "Stop all crawling", nil))
	r.wantBotsStopped("host.test/~anna/cv", "Searcher Trainer Assistant")
	r.wantBotsStopped("host.test", "")
	r.Want(r.Post("/opt-out", url.Values{"site": {"b.test"}, "use": {"training"}}, wantJSON), 422, `"code":"use"`)
	r.wantBotsStopped("b.test", "")
}

func TestRefusingAUseThatNoBotHasStopsNothing(t *testing.T) {
	r := newRig(t, nil)
	done := r.Follow(r.Post("/opt-out", url.Values{"site": {"a.test"}, "use": {"train-ai"}}))
	r.WantText(done, 200, "DoorstepBot Search Not stopped")
	testbed.Lacks(t, done.Text(), "Crawling has stopped")
	r.Want(r.Get("/status?site=a.test", wantJSON), 200, `"excluded":false,"refused_uses":["train-ai"]`)
}

func TestAnOwnerLiftsOneUse(t *testing.T) {
	r := newRig(t, webtest.Lab)
	r.OptOut("a.test")
	page := r.Follow(r.Press(r.Get(r.ProveInDNS("a.test")), "Allow search again", nil))
	r.WantText(page, 200, "Other uses are still refused", "Every use except: Search", "Lifted: a.test (whole site) · Only: Search")
	r.wantBotsStopped("a.test", "Trainer Assistant")
	r.WantText(r.Follow(r.Press(page.Within("exclusions"), "Lift", nil)), 200, "no longer excluded")
	testbed.Equal(t, "exclusions", r.Count("exclusions"), 0)
}

func TestStoppingIsNotClaimedOfABotThatDoesNotPromiseIt(t *testing.T) {
	r := newRig(t, func(c *config.Config) { c.Bot.Promises = []string{"robots"} })
	done := r.Follow(r.OptOut("a.test"))
	r.WantText(done, 200, "on the exclusion list")
	testbed.Lacks(t, done.Text(), "has stopped", "at once", "deleted")
}

func TestChoosingAgainReplacesANarrowAnswerThatStaffHadCovered(t *testing.T) {
	r := newRig(t, webtest.Lab)
	_, err := r.Store.Exclusions.Exclude(t.Context(), []site.Rule{site.Site("a.test").Rule()}, usage.SetOf(usage.TrainAI), exclusion.FromStaff, audit.By{})
	testbed.Must(t, err)
	question := r.Post("/opt-out", url.Values{"site": {"a.test/blog"}, "use": {"train-ai"}})
	r.Want(r.Press(question, "On all of a.test", nil), 303)
	r.Want(r.Press(question, "Only on a.test/blog", nil), 303)
	testbed.Equal(t, "opt-outs of the whole site", r.Count("exclusions WHERE source = 'form' AND path = ''"), 0)
}
