//go:build slow && unix

package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

// killRounds can be raised with TEST_KILLS.
func killRounds(t *testing.T) int {
	t.Helper()
	rounds, err := strconv.Atoi(cmp.Or(os.Getenv("TEST_KILLS"), "8"))
	testbed.Must(t, err)
	return rounds
}

func TestRandomKillsLoseNothingAndBreakNoPromise(t *testing.T) {
	const gap = 60 * time.Millisecond
	rounds := killRounds(t)
	d, random := deploy(t), rand.New(rand.NewPCG(7, 8))
	d.set(map[string]string{"SERVER_OPT_OUTS_PER_HOUR": "0", "CRAWL_MIN_DELAY": gap.String()})
	var bursts []*burst
	var hosts []string
	confirmed := map[string]time.Time{}
	for round := range rounds {
		fresh := fmt.Sprintf("s%d.test", round)
		hosts = append(hosts, fresh, "out."+fresh)
		d.keepCrawling(fresh)
		d.keepCrawling("out." + fresh)
		s := d.serve()
		bursts = append(bursts, startBurst(s, fmt.Sprint("round", round)))
		d.awaitMore(2, "out."+fresh)
		confirmed["out."+fresh] = s.optOut("out." + fresh)
		time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond)
		s.kill()
		bursts[round].clients.Wait()
	}
	d.serve()
	for round := range rounds {
		d.awaitMore(1, hosts[2*round])
	}
	d.wantStored(bursts...)
	for _, host := range hosts {
		if at, out := confirmed[host]; out {
			d.wantStopped("after its opt-out", at, host)
		}
		shortest := testbed.ShortestGap(d.Requests(host))
		if shortest < gap {
			t.Errorf("%s: a gap of %s", host, shortest)
		}
	}
	stdout, _, _ := d.try("doctor")
	testbed.Contains(t, stdout, "the store is sound")
}

// burst opts out new sites from several clients until the server stops answering.
type burst struct {
	clients   sync.WaitGroup
	mu        sync.Mutex
	confirmed map[string]time.Time
}

func startBurst(s *server, label string) *burst {
	b := &burst{confirmed: map[string]time.Time{}}
	for sender := range 8 {
		b.clients.Go(func() {
			for i := range 100_000 {
				name := fmt.Sprintf("%s-%d-%d.test", label, sender, i)
				answer, err := send(http.MethodPost, s.url+"/opt-out", "site="+name, wantJSON)
				if err != nil || answer.status != http.StatusOK {
					return
				}
				b.mu.Lock()
				b.confirmed[name] = time.Now()
				b.mu.Unlock()
			}
		})
	}
	return b
}

func (b *burst) count() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.confirmed)
}

func (d *deployment) wantStored(bursts ...*burst) {
	d.Helper()
	stored := strings.Fields(d.run("exclude", "export"))
	for _, b := range bursts {
		for name := range b.confirmed {
			if _, found := slices.BinarySearch(stored, name); !found {
				d.Errorf("%s was confirmed and is lost", name)
			}
		}
	}
}

func TestConfirmedOptOutsSurviveKill(t *testing.T) {
	d := deploy(t)
	d.settings["SERVER_OPT_OUTS_PER_HOUR"] = "0"
	s := d.serve()
	b := startBurst(s, "burst")
	testbed.Eventually(t, "a burst", func() bool { return b.count() > 300 })
	s.kill()
	b.clients.Wait()
	d.wantStored(b)
}

func TestATakedownIsErasedWhereverAKillInterruptsIt(t *testing.T) {
	testbed.OnlyOnSQLite(t)
	d, random := deploy(t), rand.New(rand.NewPCG(9, 10))
	var hosts []string
	for round := range killRounds(t) {
		hosts = append(hosts, fmt.Sprintf("s%d.test", round))
	}
	d.crawlMarked(append(hosts, "kept.test")...)
	s := d.serve("--no-crawl")
	session := s.signIn()
	for round, host := range hosts {
		link := s.askToTakeDown(host)
		go s.approve(round+1, session)
		time.Sleep(time.Duration(random.IntN(2<<random.IntN(8))) * time.Millisecond)
		s.kill()
		reported := testbed.Count(t, d.storeURL, fmt.Sprint(`SELECT count(*) FROM cases WHERE state = 'approved' AND NOT deleting AND id = `, round+1))
		if reported == 1 {
			testbed.Lacks(t, d.storeBytes(), markerOf(host))
		}
		s = d.serve("--no-crawl")
		s.approve(round+1, session) // in case the kill came first
		testbed.Eventually(t, "the deletion", func() bool { return s.saysDeleted(link) })
		d.wantErased(host)
	}
	testbed.Equal(t, "hits that stay", strings.Count(d.run("pages", "search", "--limit", "99", markerOf("kept.test")), "\n"), pagesPerMarkedSite)
	testbed.Equal(t, "sound", testbed.Count(t, d.storeURL, `SELECT count(*) FROM pragma_integrity_check WHERE integrity_check = 'ok'`), 1)
}
