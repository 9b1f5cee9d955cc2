package proxy

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// vigil is how often connections are reviewed, and how long the store may take over it.
type vigil struct{ interval, patience time.Duration }

var (
	// Together these stay under a second, even if the store hangs.
	overTunnels = vigil{interval: 150 * time.Millisecond, patience: 800 * time.Millisecond}
	// The gate checks each inspected request, so the watch only ends long downloads and waits.
	overInspected = vigil{interval: 500 * time.Millisecond, patience: 5 * time.Second}
)

var errSlowStore = errors.New("the store is too slow to answer")

// connection is a tunnel or a forwarded request under way.
type connection struct {
	url    site.URL
	token  secret.Token
	tunnel bool
	cut    context.CancelCauseFunc
}

type connections struct {
	mu  sync.Mutex
	all map[*connection]bool
}

func (s *connections) add(c *connection) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.all == nil {
		s.all = map[*connection]bool{}
	}
	if len(s.all) >= maxConnections {
		return false
	}
	s.all[c] = true
	return true
}

func (s *connections) remove(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.all, c)
}

func (s *connections) list() []*connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.all))
}

// Watch cuts connections that may no longer be open, until ctx ends. When the
// store cannot say, it cuts them all. In inspect mode it also runs the relay.
func (p *Proxy) Watch(ctx context.Context) {
	if p.inspector == nil {
		p.keepWatch(ctx, overTunnels)
		return
	}
	var relay sync.WaitGroup
	relay.Go(func() { p.inspector.relay.Run(ctx) })
	p.keepWatch(ctx, overInspected)
	relay.Wait()
}

func (p *Proxy) keepWatch(ctx context.Context, watch vigil) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-time.After(watch.interval):
		}
		open := p.open.list()
		if len(open) == 0 {
			continue
		}
		cutAll := func(cause error) {
			for _, c := range open {
				c.cut(cause)
			}
		}
		overdue := time.AfterFunc(watch.patience, func() { cutAll(errSlowStore) })
		if err := p.review(ctx, open, watch.patience); err != nil {
			cutAll(err)
		}
		overdue.Stop()
	}
}

func (p *Proxy) review(ctx context.Context, open []*connection, patience time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	urls := make([]site.URL, len(open))
	for i, c := range open {
		urls[i] = c.url
	}
	verdicts, err := p.store.CheckForGate(ctx, urls...)
	if err != nil {
		return err
	}
	uses, refusals := map[secret.Token]usage.Set{}, map[secret.Token]error{}
	for i, c := range open {
		if _, asked := uses[c.token]; !asked {
			uses[c.token], refusals[c.token] = p.usesOf(ctx, c.token)
		}
		if err := refusals[c.token]; errors.Is(err, errNoToken) {
			c.cut(err)
		} else if err != nil {
			return err
		}
		if verdict := verdicts[i].For(uses[c.token]); !verdict.WholeSiteSince().IsZero() || !c.tunnel && verdict.Excluded() {
			c.cut(fetch.ErrExcluded)
		}
	}
	return p.permit(ctx)
}
