package lookout

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/dates"
	"github.com/doorstep-bot/doorstep/internal/domain/dnsrecord"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/sitefile"
)

// Patience is how long a question waits for the look-ups that it has started.
type Patience time.Duration

// A batch waits only for what a near resolver takes, which spares most crawlers a second call.
const (
	ForOne   = Patience(2 * time.Second)
	ForBatch = Patience(100 * time.Millisecond)
)

// Clear is the store's, for sites whose records are known. It starts the look-ups of the others, and holds their URLs back.
func (l *Lookout) Clear(ctx context.Context, question sitefile.Question, urls []site.URL, patience Patience) ([]policy.Clearance, error) {
	// What is recalled comes before what is read, so that a record found in between is not missed.
	known := l.recallAll(urls)
	clearances, err := l.store.Clear(ctx, question, urls)
	if err != nil {
		return nil, err
	}
	started := l.startDue(urls, known, clearances, patience)
	// More than can run at once would not end in time.
	if len(started) > 0 && len(started) <= l.batches.width {
		awaitAll(ctx, started, patience)
		// A record may have been found meanwhile, or an opt-out made.
		known = l.recallAll(urls)
		clearances, err = l.store.Clear(ctx, question, urls)
		if err != nil {
			return nil, err
		}
	}
	now := l.store.Now()
	for i := range clearances {
		isStale := known[i].isStale(now, l.ttl)
		if isStale || !known[i].wasAnswered {
			retryEnds := dates.Latest(now, known[i].dueAt(l.ttl)).Add(dnsrecord.LookUpTime)
			clearances[i].AwaitRecord(retryEnds, known[i].keepsFailing && !isStale)
		}
	}
	return clearances, nil
}

func (l *Lookout) recallAll(urls []site.URL) []knowledge {
	known := make([]knowledge, len(urls))
	for i, u := range urls {
		known[i] = l.memory.recall(u.Site)
	}
	return known
}

// startDue asks nothing about a site that is refused for another reason.
func (l *Lookout) startDue(urls []site.URL, known []knowledge, clearances []policy.Clearance, patience Patience) map[*lookUp]bool {
	now, started := l.store.Now(), map[*lookUp]bool{}
	for i, u := range urls {
		if clearances[i].Obstacle != policy.NoObstacle || !known[i].isDue(now, l.ttl) {
			continue
		}
		through := l.laneFor(len(urls), patience)
		if !through.isFull() {
			started[l.start(u.Site, through)] = true
		}
	}
	return started
}

// laneFor gives a short batch the requests' free places. Clients ask in such batches, and would give up behind a long one.
func (l *Lookout) laneFor(urls int, patience Patience) *lane {
	if patience == ForOne || (urls <= l.requests.width && l.requests.hasFreePlace()) {
		return l.requests
	}
	return l.batches
}

func awaitAll(ctx context.Context, started map[*lookUp]bool, patience Patience) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(patience))
	defer cancel()
	for u := range started {
		_ = u.wait(ctx) // a site whose look-up fails or is late stays unknown
	}
}
