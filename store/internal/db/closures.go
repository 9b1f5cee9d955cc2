package db

import (
	"context"
	"sync"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// Closure is what a transaction has closed to crawlers.
type Closure struct {
	// Sites are those of the rules that it has excluded.
	Sites []site.Site
	// Anywhere is set by a pause or a revoked token, which may concern any site.
	Anywhere bool
}

// NoteClosed belongs in each transaction that excludes something, even if that was excluded already.
func (c *Conn) NoteClosed(rules []site.Rule) {
	for _, rule := range rules {
		c.closure.Sites = append(c.closure.Sites, rule.Site)
	}
}

// NoteClosedAnywhere belongs in each transaction that stops a crawler, whatever the site.
func (c *Conn) NoteClosedAnywhere() { c.closure.Anywhere = true }

// OnClosure has a function called after each commit of this process that closes something.
// Write waits for it, so it is done before anybody is given a confirmation.
func (d Database) OnClosure(enforce func(context.Context, Closure)) {
	d.enforcers.mu.Lock()
	defer d.enforcers.mu.Unlock()
	d.enforcers.all = append(d.enforcers.all, enforce)
}

type enforcers struct {
	mu  sync.RWMutex
	all []func(context.Context, Closure)
}

func (e *enforcers) tell(ctx context.Context, closure Closure) {
	if len(closure.Sites) == 0 && !closure.Anywhere {
		return
	}
	e.mu.RLock()
	defer e.mu.RUnlock()
	for _, enforce := range e.all {
		enforce(context.WithoutCancel(ctx), closure) // the commit stands, even if its client has left
	}
}
