package lookout_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/internal/crawler/lookout"
	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/dnsrecord"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/sitefile"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/policies"
)

const (
	day       = 24 * time.Hour
	refuseAll = "v=doorstep1; refuse=all"
	// patient keeps a slow machine from being taken for slow DNS.
	patient = lookout.Patience(time.Minute)
)

type rig struct {
	*testing.T
	clock    *testbed.Clock
	storeURL string
	store    *store.Store
	dns      *testbed.DNS
	resolver *net.Resolver
	lookout  *lookout.Lookout
}

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{T: t, clock: &testbed.Clock{}, storeURL: testbed.MigratedStoreURL(t)}
	r.store = testbed.OpenStore(t, r.storeURL, r.clock.Now)
	testbed.Must(t, r.store.Publish(t.Context(), policy.Default(), policies.ByServe))
	r.useNewDNS()
	return r
}

func (r *rig) useNewDNS() {
	r.dns = testbed.NewDNS(r)
	r.resolver = fetch.NewResolver(r.dns.Addr())
	r.lookout = lookout.New(r.store, r.resolver, time.Hour)
}

func (r *rig) url(host string) site.URL {
	r.Helper()
	u, err := site.ParseURL("https://" + host + "/")
	testbed.Must(r, err)
	return u
}

func (r *rig) refused(host string) string {
	r.Helper()
	verdicts, err := r.store.Exclusions.Check(r.Context(), r.url(host))
	testbed.Must(r, err)
	return verdicts[0].Refused().String()
}

func (r *rig) exclusions() string {
	r.Helper()
	var all []string
	for e, err := range r.store.Exclusions.All(r.Context()) {
		testbed.Must(r, err)
		all = append(all, fmt.Sprint(e.Source, ": ", exclusion.Describe(e.Rule, e.Uses)))
	}
	return strings.Join(all, ", ")
}

func (r *rig) awaitAfter(wait time.Duration, name site.Site) {
	r.Helper()
	r.clock.Advance(wait)
	testbed.Must(r, r.lookout.Await(r.Context(), name))
}

func (r *rig) recheckAfter(wait time.Duration) {
	r.Helper()
	r.clock.Advance(wait)
	testbed.Must(r, lookout.Recheck(r.Context(), r.store, r.resolver))
}

// clear sums up the answer for each host in a word or two.
func (r *rig) clear(patience lookout.Patience, hosts ...string) string {
	r.Helper()
	var urls []site.URL
	for _, host := range hosts {
		urls = append(urls, r.url(host))
	}
	clearances, err := r.lookout.Clear(r.Context(), sitefile.Question{}, urls, patience)
	testbed.Must(r, err)
	var words []string
	for _, c := range clearances {
		word := map[policy.Obstacle]string{policy.NoObstacle: "fetch", policy.Excluded: "excluded", policy.Paused: "paused"}[c.Obstacle]
		switch {
		case c.Obstacle == policy.Paused && c.Until.IsZero():
			word = "all paused" // a client would hold up its whole crawl
		case c.IsPending:
			word += "/pending"
		case c.IsUnread:
			word += "/unread"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestASiteIsAskedAboutOnceInEachTTL(t *testing.T) {
	r := newRig(t)
	r.awaitAfter(0, "a.test")
	r.dns.SetTexts("_doorstep.a.test", refuseAll)
	r.awaitAfter(59*time.Minute, "a.test")
	testbed.Equal(t, "questions", r.dns.Asked("_doorstep.a.test"), 1)
	r.awaitAfter(time.Minute, "a.test")
	testbed.Equal(t, "exclusions", r.exclusions(), "dns: site a.test")
}

func TestQuestionsAboutOneSiteAreBounded(t *testing.T) {
	r := newRig(t)
	r.awaitAfter(0, site.Site(strings.Repeat("x.", 100)+"a.test"))
	testbed.Equal(t, "questions", r.dns.AskedBelow("test"), dnsrecord.MaxPlaces)
	for _, name := range []site.Site{"127.0.0.1", "93.184.216.34", "printer.local", "github.io"} {
		r.awaitAfter(0, name)
		testbed.Equal(t, "questions about "+string(name), r.dns.AskedBelow(string(name)), 0)
	}
}

func TestTheExclusionFollowsAChangedRecord(t *testing.T) {
	r := newRig(t)
	for _, step := range [][2]string{
		{"v=doorstep1; refuse=all", "dns: site a.test"},
		{"v=doorstep1; refuse=train-ai", "dns: site a.test (train-ai)"},
		{"v=doorstep1; refuse=search; subdomains=yes", "dns: domain a.test (search)"},
		{"v=doorstep1; refuse=archive; subdomains=yes", "dns: domain a.test (archive)"},
		{"v=spf1 -all", ""},
	} {
		r.dns.SetTexts("_doorstep.a.test", step[0])
		r.awaitAfter(time.Hour, "a.test")
		testbed.Equal(t, step[0], r.exclusions(), step[1])
	}
}

func TestOnlyADefiniteAnswerLiftsAndOnlyItsOwnExclusion(t *testing.T) {
	r := newRig(t)
	r.dns.SetTexts("_doorstep.a.test", refuseAll)
	r.awaitAfter(0, "a.test")
	_, err := testbed.OptOut(t.Context(), r.store, []site.Site{"a.test"})
	testbed.Must(t, err)
	const both = "dns: site a.test, form: site a.test"

	r.dns.SetTexts("_doorstep.a.test")
	r.recheckAfter(day - time.Minute)
	testbed.Equal(t, "within the day", r.exclusions(), both)

	r.dns.SetFailing("_doorstep.a.test", true)
	r.recheckAfter(time.Minute)
	testbed.Equal(t, "after SERVFAIL", r.exclusions(), both)

	r.dns.SetFailing("_doorstep.a.test", false)
	release := r.dns.Hold(t, "_doorstep.a.test")
	brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	testbed.Must(t, r.store.Exclusions.FollowRecords(t.Context(), dnsrecord.LookUp(brief, r.resolver, "a.test", r.store.Now())))
	testbed.Equal(t, "after a time-out", r.exclusions(), both)

	release()
	r.recheckAfter(time.Hour - time.Minute)
	testbed.Equal(t, "before the retry", r.exclusions(), both)
	r.recheckAfter(time.Minute)
	testbed.Equal(t, "once DNS answers", r.exclusions(), "form: site a.test")
}

func TestAStandingRecordIsLookedUpOnceADay(t *testing.T) {
	r := newRig(t)
	r.dns.SetTexts("_doorstep.a.test", refuseAll)
	r.awaitAfter(0, "a.test")
	for range 49 {
		r.recheckAfter(time.Hour)
	}
	testbed.Equal(t, "questions", r.dns.Asked("_doorstep.a.test"), 3)
}

func TestStaffCannotLiftARecord(t *testing.T) {
	testbed.Equal(t, "can be lifted", exclusion.FromDNS.CanBeLifted(), false)
	r := newRig(t)
	r.dns.SetTexts("_doorstep.a.test", refuseAll)
	r.awaitAfter(0, "a.test")
	lift := exclusion.Lift{Rule: site.Site("a.test").Rule(), Uses: usage.Everything, Sources: exclusion.Sources}
	_, remaining, err := r.store.Lift(t.Context(), lift, audit.By{Actor: "test"})
	testbed.Must(t, err)
	testbed.Equal(t, "remaining", remaining, []exclusion.Source{exclusion.FromDNS})
}

func TestAnOlderAnswerDoesNotLiftANewerRecord(t *testing.T) {
	r := newRig(t)
	older := dnsrecord.LookUp(t.Context(), r.resolver, "a.test", r.store.Now())
	r.dns.SetTexts("_doorstep.a.test", refuseAll)
	r.awaitAfter(time.Second, "a.test")
	testbed.Must(t, r.store.Exclusions.FollowRecords(t.Context(), older))
	testbed.Equal(t, "exclusions", r.exclusions(), "dns: site a.test")
}

func TestASharedHostsSubdomainStaysStoppedWhileItsParentFails(t *testing.T) {
	r := newRig(t)
	r.dns.SetTexts("_doorstep.amazonaws.com", refuseAll+"; subdomains=yes")
	r.awaitAfter(0, "docs.amazonaws.com")
	r.dns.SetFailing("_doorstep.amazonaws.com", true)
	r.recheckAfter(day)
	testbed.Equal(t, "exclusions", r.exclusions(), "dns: site amazonaws.com, dns: domain docs.amazonaws.com")
}

func TestAFailureLeavesAnEarlierAnswerStanding(t *testing.T) {
	r := newRig(t)
	r.awaitAfter(0, "known.test")
	r.dns.SetFailing("_doorstep.known.test", true)
	r.dns.SetFailing("_doorstep.new.test", true)
	r.awaitAfter(day, "known.test")
	testbed.Equal(t, "a new site", errors.Is(r.lookout.Await(t.Context(), "new.test"), proof.ErrRecordUnknown), true)
	testbed.Equal(t, "at first", r.clear(patient, "known.test", "new.test"), "fetch paused/pending")

	asked := r.dns.AskedBelow("test")
	r.clear(patient, "known.test", "new.test")
	testbed.Equal(t, "questions straight after a failure", r.dns.AskedBelow("test"), asked)

	r.clock.Advance(5 * time.Second)
	testbed.Equal(t, "after a second failure", r.clear(patient, "known.test", "new.test"), "fetch paused/unread")
	r.dns.SetFailing("_doorstep.new.test", false)
	r.clock.Advance(time.Minute)
	testbed.Equal(t, "once DNS answers", r.clear(patient, "new.test"), "fetch")
}

func TestARecordThatCannotBeSavedAllowsNothing(t *testing.T) {
	testbed.OnlyOnSQLite(t)
	r := newRig(t)
	r.awaitAfter(0, "a.test")
	r.dns.SetTexts("_doorstep.a.test", refuseAll)
	testbed.Exec(t, r.storeURL, `CREATE TRIGGER broken BEFORE INSERT ON exclusions WHEN new.source = 'dns' BEGIN SELECT RAISE(ABORT, 'broken'); END`)
	r.clock.Advance(time.Hour)
	testbed.Contains(t, fmt.Sprint(r.lookout.Await(t.Context(), "a.test")), "broken")
	testbed.Equal(t, "the answer", r.clear(patient, "a.test"), "paused/pending")
}

func TestABatchStartsItsLookUpsAndSaysWhichArePending(t *testing.T) {
	r := newRig(t)
	r.dns.SetTexts("_doorstep.slow.test", refuseAll)
	release := r.dns.Hold(t, "_doorstep.slow.test")
	_, err := testbed.OptOut(t.Context(), r.store, []site.Site{"out.test"})
	testbed.Must(t, err)
	testbed.Eventually(t, "the quick site is known", func() bool {
		return r.clear(lookout.ForBatch, "quick.test", "slow.test", "out.test") == "fetch paused/pending excluded"
	})
	release()
	testbed.Eventually(t, "the record is saved", func() bool { return r.refused("slow.test") != "" })
	testbed.Equal(t, "afterwards", r.clear(lookout.ForBatch, "slow.test"), "excluded")
	testbed.Equal(t, "questions about a site that has opted out", r.dns.AskedBelow("out.test"), 0)
}

func TestABusySiteIsNeverPendingButAnIdleOneIs(t *testing.T) {
	r := newRig(t)
	testbed.Equal(t, "at first", r.clear(patient, "a.test"), "fetch")
	r.dns.Hold(t, "_doorstep.a.test")
	r.clock.Advance(time.Hour)
	testbed.Equal(t, "just past its time", r.clear(0, "a.test"), "fetch")
	r.clock.Advance(time.Minute)
	testbed.Equal(t, "well past it", r.clear(0, "a.test"), "paused/pending")
}

func (r *rig) silentHosts(count int) (hosts []string) {
	for i := range count {
		hosts = append(hosts, fmt.Sprintf("silent%d.test", i))
		r.dns.Hold(r, "_doorstep."+hosts[i])
	}
	return hosts
}

func TestARequestDoesNotWaitBehindABatch(t *testing.T) {
	r := newRig(t)
	r.clear(0, append(r.silentHosts(300), "last.test")...)
	r.awaitAfter(0, "last.test")
	testbed.Equal(t, "questions about a site that waits its turn", r.dns.Asked("_doorstep.silent299.test"), 0)
}

func TestAClientsBatchDoesNotWaitBehindALongOne(t *testing.T) {
	r := newRig(t)
	r.clear(0, r.silentHosts(300)...)
	testbed.Eventually(t, "the client's sites are known", func() bool { return r.clear(lookout.ForBatch, "a.test", "b.test") == "fetch fetch" })
	testbed.Equal(t, "questions about the long one's last site", r.dns.Asked("_doorstep.silent299.test"), 0)
}

func TestAnOldFailureDoesNotStandInForALookUp(t *testing.T) {
	r := newRig(t)
	r.awaitAfter(0, "known.test")
	r.dns.SetFailing("_doorstep.known.test", true)
	r.dns.SetFailing("_doorstep.new.test", true)
	for range 2 {
		r.clock.Advance(time.Hour)
		r.clear(patient, "known.test", "new.test")
	}
	r.dns.Hold(t, "_doorstep.known.test")
	r.dns.Hold(t, "_doorstep.new.test")
	r.clock.Advance(time.Minute)
	testbed.Equal(t, "while they are asked about", r.clear(0, "known.test", "new.test"), "fetch paused/unread")
	r.clock.Advance(day)
	testbed.Equal(t, "after a day", r.clear(0, "known.test", "new.test"), "paused/pending paused/pending")
}
