package proxy

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/internal/domain/secret"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/internal/process"
	"github.com/doorstep-bot/doorstep/store"
)

// watchTiming is how often connections are reviewed, and how long the store may take over it.
type watchTiming struct{ interval, patience time.Duration }

var (
	// Together these stay under a second, even if the store hangs.
	overTunnels = watchTiming{interval: 150 * time.Millisecond, patience: 800 * time.Millisecond}
	// The gate checks each inspected request, so the watch only ends long downloads and waits.
	overInspected = watchTiming{interval: 500 * time.Millisecond, patience: 5 * time.Second}
)

var errSlowStore = errors.New("the store is too slow to answer")

// Watch cuts connections that may no longer be open, until ctx ends. When the
// store cannot say, it cuts them all. In inspect mode it also runs the relay.
func (p *Proxy) Watch(ctx context.Context) {
	var background sync.WaitGroup
	defer background.Wait()
	if p.relay != nil {
		background.Go(func() { p.relay.Run(ctx) })
	}
	for ctx.Err() == nil {
		_ = process.Sleep(ctx, p.timing.interval) // at the end, the review fails and so cuts everything
		p.reviewOrCut(ctx, p.open.list())
	}
}

// enforce cuts what this process has just closed, before that is confirmed. Watch finds what others close.
func (p *Proxy) enforce(ctx context.Context, closure store.Closure) {
	if closure.Anywhere {
		p.reviewOrCut(ctx, p.open.list())
		return
	}
	p.reviewOrCut(ctx, p.open.under(closure.Sites))
}

func (p *Proxy) reviewOrCut(ctx context.Context, open []*connection) {
	if len(open) == 0 {
		return
	}
	cutAll := func(cause error) {
		for _, c := range open {
			c.cut(cause)
		}
	}
	overdue := time.AfterFunc(p.timing.patience, func() { cutAll(errSlowStore) })
	defer overdue.Stop()
	if err := p.review(ctx, open); err != nil {
		cutAll(err)
	}
}

func (p *Proxy) review(ctx context.Context, open []*connection) error {
	ctx, cancel := context.WithTimeout(ctx, p.timing.patience)
	defer cancel()
	urls := make([]site.URL, len(open))
	for i, c := range open {
		urls[i] = c.url
	}
	verdicts, err := p.store.Exclusions.CheckForGate(ctx, urls...)
	if err != nil {
		return err
	}
	uses, denials := map[secret.Token]usage.Set{}, map[secret.Token]error{}
	for i, c := range open {
		if _, asked := uses[c.token]; !asked {
			uses[c.token], denials[c.token] = p.usesOf(ctx, c.token)
		}
		err := denials[c.token]
		if errors.Is(err, errNoToken) {
			c.cut(err)
		} else if err != nil {
			return err
		}
		verdict := verdicts[i].For(uses[c.token])
		if !verdict.WholeSiteSince().IsZero() || !c.tunnel && verdict.Excluded() {
			c.cut(fetch.ErrExcluded)
		}
	}
	return p.permit(ctx)
}
