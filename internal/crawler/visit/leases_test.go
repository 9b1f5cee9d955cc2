package visit_test

import (
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/policies"
)

func TestTakeoverCountsTheLostRequestAndWaits(t *testing.T) {
	r := newRig(t)
	r.Crawl.MinDelay, r.Crawl.DailyCap = policy.Duration(time.Minute), 3
	r.Seed("a.test/1", "a.test/2")
	r.NewCrawler()
	dead, _, err := r.Store.Frontier.ClaimSites(t.Context(), 1, r.Clock.Now())
	testbed.Must(t, err)
	r.Clock.Advance(frontier.LeaseTime + time.Second)
	takenOver := r.Clock.Now()
	r.RunOnce()
	r.WantAsked("a.test", "/robots.txt /1")
	if first := r.Requests()[0].Start; first.Sub(takenOver) < time.Minute {
		t.Errorf("the first request came %s after the takeover", first.Sub(takenOver))
	}
	if err := r.Store.Frontier.Permit(t.Context(), dead[0].Lease, policies.DigestOf(r.Policy)); !errors.Is(err, frontier.ErrLeaseLost) {
		t.Errorf("the old holder's check gave %v", err)
	}
	if err := r.Store.Complete(t.Context(), dead[0].Lease, &store.Step{}, &frontier.SiteState{}); !errors.Is(err, frontier.ErrLeaseLost) {
		t.Errorf("the old holder's write gave %v", err)
	}
}

func TestASlowAnswerKeepsItsLease(t *testing.T) {
	r := newRig(t)
	leaseEnd := func() int {
		return testbed.Count(t, r.StoreURL, `SELECT ready_at FROM sites WHERE site = 'a.test'`)
	}
	r.Handle("a.test/", func(w http.ResponseWriter, _ *http.Request) {
		first := leaseEnd()
		testbed.Eventually(t, "a renewal", func() bool { return leaseEnd() > first })
		_, _ = io.WriteString(w, testbed.HTML("late"))
	})
	r.Seed("a.test/")
	r.RunOnce()
	r.WantAsked("a.test", "/robots.txt /")
	r.WantKept("a.test/")
}

func TestAVisitHangsUpWhenItsLeaseIsTaken(t *testing.T) {
	r := newRig(t)
	var hungUp atomic.Bool
	r.Handle("a.test/", func(_ http.ResponseWriter, request *http.Request) {
		testbed.Exec(t, r.StoreURL, `UPDATE sites SET lease = lease + 1, ready_at = ready_at + 3600000`)
		<-request.Context().Done()
		hungUp.Store(true)
	})
	r.Seed("a.test/")
	r.Start()
	testbed.Eventually(t, "the hang-up", hungUp.Load)
	r.WantKept()
}

func TestAStepThatCannotBeSavedYetIsNotFetchedAgain(t *testing.T) {
	r := newRig(t)
	r.ExpectedLog = "a fetch could not be saved yet"
	r.Handle("a.test/", func(w http.ResponseWriter, _ *http.Request) {
		testbed.Exec(t, r.StoreURL, `ALTER TABLE texts RENAME TO mislaid`)
		_, _ = io.WriteString(w, testbed.HTML("text"))
	})
	r.Seed("a.test/")
	r.Start()
	testbed.Eventually(t, "a failed commit", r.Logged.Load)
	testbed.Exec(t, r.StoreURL, `ALTER TABLE mislaid RENAME TO texts`)
	testbed.Eventually(t, "the page", func() bool { return len(r.Pages()) == 1 })
	r.WantAsked("a.test", "/robots.txt /")
}
