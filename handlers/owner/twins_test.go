package owner

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
)

// Two stores live through the same random history, and only one has anything to hide.
//
//	With secrets                               In its twin
//	A privacy takedown or a hold of a page     The page never existed
//	A hold beside a takedown                   The takedown alone
//	A hold of the whole site                   An imported exclusion, since anyone can see that crawling has stopped
func TestNoSequenceShowsAHoldOrAPrivacyTakedown(t *testing.T) {
	walks, err := strconv.Atoi(os.Getenv("TEST_WALKS"))
	if err != nil {
		walks = 2
	}
	for seed := range uint64(walks) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			compareTwins(t, seed, (*twin).walk)
		})
	}
}

func TestAHeldSiteLooksLikeOneThatStaffExcluded(t *testing.T) {
	t.Parallel()
	compareTwins(t, 0, func(w *twin) {
		w.inPlaceOfHold = exclusion.FromStaff
		w.step("a stranger opts out", w.optOut)
		w.step("the site is held", w.holdSite)
		w.step("the grace ends", func() { w.Clock.Advance(8 * policy.Day) })
		w.step("the owner deletes", func() { w.exclude("/", true) })
	})
}

func TestAPageRemovedInConfidenceLooksLikeNoPage(t *testing.T) {
	t.Parallel()
	compareTwins(t, 0, func(w *twin) {
		w.step("a takedown", func() { w.removeInConfidence(cases.Decision{Approve: true}) })
		w.step("a hold", func() { w.removeInConfidence(cases.Decision{Hold: true}) })
		w.step("a takedown that waits", func() { w.removeInConfidence(cases.Decision{Approve: true, Undo: time.Hour}) })
		w.step("the owner deletes", func() { w.exclude("/", true) })
	})
}

func compareTwins(t *testing.T, seed uint64, history func(*twin)) {
	var told [2][]string
	t.Run("twins", func(t *testing.T) {
		for i, name := range []string{"with secrets", "without"} {
			t.Run(name, func(t *testing.T) {
				w := newTwin(t, seed, i == 0)
				history(w)
				told[i] = w.told
			})
		}
	})
	for i := range min(len(told[0]), len(told[1])) {
		if told[0][i] != told[1][i] {
			question, _, _ := strings.Cut(told[0][i], "\n")
			t.Fatalf("%s\nwith secrets: %s\nwithout:      %s", question, departure(told[0][i], told[1][i]), departure(told[1][i], told[0][i]))
		}
	}
}

// departure quotes a text around the place where it leaves the other.
func departure(text, other string) string {
	at := 0
	for at < min(len(text), len(other)) && text[at] == other[at] {
		at++
	}
	return text[max(at-150, 0):min(at+250, len(text))]
}

// twin draws the same random numbers whether or not it has secrets.
type twin struct {
	crawledRig
	random     *rand.Rand
	hasSecrets bool
	link       string
	siteIsHeld bool
	// inPlaceOfHold excludes the site in the twin without secrets. Only an import leaves the same pages when it ends.
	inPlaceOfHold exclusion.Source
	// folders have a page each, and are linked from nowhere. watched are the paths that are asked about.
	folders, watched []string
	// outcome is where the owner's last exclusion led.
	outcome string
	history []string
	told    []string
}

var (
	byStaff = audit.By{Actor: "staff"}
	ownSite = site.Site("a.test")
)

func newTwin(t *testing.T, seed uint64, hasSecrets bool) *twin {
	w := &twin{random: rand.New(rand.NewPCG(seed, 0)), hasSecrets: hasSecrets, inPlaceOfHold: exclusion.FromImport, watched: []string{"/"}}
	w.crawledRig = newCrawledRig(t, func(c *config.Config) {
		c.Server.OptOutsPerHour = 0
		if seed%3 == 2 {
			c.Crawl.OnOptOut = policy.KeepOnOptOut
		}
	})
	// No history may cross midnight in one twin alone.
	now := w.Clock.Now()
	w.Clock.Advance(now.Truncate(policy.Day).Add(30 * time.Hour).Sub(now))
	w.link = w.ProveInDNS("a.test")
	w.publish()
	w.Crawl()
	return w
}

func (w *twin) walk() {
	actions := []struct {
		name string
		do   func()
	}{
		{"a page appears", func() { w.publish() }},
		{"days pass", func() { w.Clock.Advance(time.Duration(1+w.random.IntN(12)) * policy.Day) }},
		{"a stranger opts out", w.optOut},
		{"the owner lifts", w.lift},
		{"the owner excludes", func() { w.exclude(w.pick(append(w.folders, "/")), w.toss()) }},
		{"the owner ticks", func() { w.tick(w.pick(w.watched), w.pick(w.watched)) }},
		{"a hold of the site begins or ends", w.holdSite},
		{"a takedown in confidence", func() { w.removeInConfidence(cases.Decision{Approve: true, Hold: w.toss(), Undo: w.undoTime()}) }},
		{"a hold of a page", func() { w.removeInConfidence(cases.Decision{Hold: true}) }},
		{"a takedown that the owner may know of", w.removeOpenly},
	}
	for range 6 {
		action := actions[w.random.IntN(len(actions))]
		w.step(action.name, action.do)
	}
}

func (w *twin) toss() bool { return w.random.IntN(2) == 0 }

func (w *twin) pick(paths []string) string { return paths[w.random.IntN(len(paths))] }

func (w *twin) undoTime() time.Duration { return time.Duration(w.random.IntN(2)) * time.Hour }

func (w *twin) step(name string, do func()) {
	w.history = append(w.history, name)
	do()
	w.Crawl()
	w.readEverything()
}

// publish has a new folder crawled, with links to some of its pages.
func (w *twin) publish(links ...string) (folder string) {
	folder = fmt.Sprint("/folder", len(w.folders))
	w.folders = append(w.folders, folder)
	var paths []string
	for _, link := range links {
		paths = append(paths, folder+link)
	}
	w.Web.Page("a.test"+folder+"/", "the text of "+folder, paths...)
	w.Seed("a.test" + folder + "/")
	return folder
}

// removeInConfidence concerns a page that a redirect leads to, and that a copy names as canonical.
func (w *twin) removeInConfidence(decision cases.Decision) {
	var links []string
	if w.hasSecrets {
		links = []string{"/copy", "/kim", "/moved"}
	}
	folder := w.publish(links...)
	w.Web.Page("a.test"+folder+"/kim", "about Kim in "+folder)
	w.Web.Redirect("a.test"+folder+"/moved", folder+"/kim")
	w.Web.Reply("a.test"+folder+"/copy", 200, `<link rel="canonical" href="kim">a copy in `+folder, "Content-Type: text/html")
	w.Crawl()
	if !w.hasSecrets {
		decision = cases.Decision{}
	}
	w.decide("privacy", site.Rule{Scope: site.ScopeURL, Site: ownSite, Path: folder + "/kim"}, decision)
	w.watched = []string{"/", folder + "/", folder + "/kim", folder + "/copy", folder + "/moved"}
}

// removeOpenly takes down a section for copyright, or the whole site.
func (w *twin) removeOpenly() {
	folder := w.pick(w.folders)
	rule, reason := site.Rule{Scope: site.ScopePrefix, Site: ownSite, Path: folder}, cases.Reason("copyright")
	if w.random.IntN(3) == 0 {
		rule, reason = ownSite.Rule(), cases.Reasons[w.random.IntN(len(cases.Reasons))]
	}
	w.decide(reason, rule, cases.Decision{Approve: true, Hold: w.hasSecrets, Undo: w.undoTime()})
	w.watched = append(w.watched, folder+"/")
}

func (r rig) decide(reason cases.Reason, rule site.Rule, decision cases.Decision) {
	request := cases.Request{Kind: cases.Takedown, Reason: reason, Targets: []site.Rule{rule}}
	id, _, err := testbed.OpenCase(r.Context(), r.Store, request, policy.Day)
	testbed.Must(r, err)
	testbed.Must(r, r.Store.Cases.Decide(r.Context(), id, decision, byStaff))
}

func (w *twin) holdSite() {
	var err error
	ctx, rule := w.Context(), ownSite.Rule()
	switch {
	case w.hasSecrets && w.siteIsHeld:
		err = w.Store.Cases.EndSiteHold(ctx, ownSite, exclusion.EndByRestoring, byStaff)
	case w.hasSecrets:
		err = w.Store.Exclusions.HoldSite(ctx, ownSite, byStaff)
	case w.siteIsHeld:
		_, _, err = w.Store.Lift(ctx, exclusion.Lift{Rule: rule, Sources: []exclusion.Source{w.inPlaceOfHold}}, byStaff)
	default:
		_, err = w.Store.Exclusions.Exclude(ctx, []site.Rule{rule}, usage.Everything, w.inPlaceOfHold, byStaff)
	}
	testbed.Must(w, err)
	w.siteIsHeld = !w.siteIsHeld
}

func (w *twin) optOut() {
	w.note("the confirmation", w.Follow(w.OptOut("a.test")))
}

// lift waits for a hold to end. Calling off a deletion that it has put off brings pages back, which is meant to show.
func (w *twin) lift() {
	if !w.siteIsHeld {
		w.note("lifting", w.Post(w.link, liftSite))
	}
}

func (w *twin) exclude(path string, deleteNow bool) {
	form := url.Values{"action": {"exclude"}, "path": {path}, "confirm": {"1"}}
	if deleteNow {
		form.Set("delete", "1")
	}
	w.outcome = w.Post(w.link, form).Header.Get("Location")
	w.read(w.outcome) // before the chores
}

func (w *twin) readEverything() {
	w.Want(w.Post(w.link, checkDNS), 303)
	for _, path := range w.watched {
		address := url.QueryEscape("a.test" + path)
		w.read("/status?site=" + address)
		w.note("why "+path, w.Get(w.link+"?why="+address, wantJSON))
		w.note("deleting "+path, w.Post(w.link, url.Values{"action": {"exclude"}, "path": {path}, "delete": {"1"}}))
	}
	last := url.QueryEscape("a.test" + w.watched[len(w.watched)/2])
	w.read(w.link + "?why=" + last)
	w.read("/robots-test?site=" + last)
	w.note("the receipt", w.Get("/receipt?site="+last))
	w.note("the confirmation", w.Get("/opt-out/done?site="+last))
	w.note("the feed", w.Press(w.Get(w.link), "Private Atom feed", nil))
	w.readStoredPages()
	if w.outcome != "" {
		w.read(w.outcome)
	}
}

func (w *twin) read(path string) {
	w.note(path, w.Get(path))
	w.note(path+" in JSON", w.Get(path, wantJSON))
}

// byChance matches what differs between any two stores: times of day, ports, tokens and signatures.
var byChance = regexp.MustCompile(`\d\d:\d\d(:\d\d(\.\d+)?)?|\d+ seconds?|\.test:\d+|[\w-]{22,}|— .*|ordered=\d+|test%3A\d+`)

func (w *twin) note(question string, answer webtest.Reply) {
	text := fmt.Sprintf("%s, after: %s\n%d %s", question, strings.Join(w.history, "; "), answer.Status, answer.Body)
	w.told = append(w.told, byChance.ReplaceAllString(text, "_"))
}
