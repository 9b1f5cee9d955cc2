package crawl

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// notices logs a lasting trouble once a minute rather than at every attempt.
type notices struct {
	log      *slog.Logger
	mu       sync.Mutex
	lastSaid map[string]time.Time
}

func (n *notices) warn(ctx context.Context, what string, cause error) {
	if ctx.Err() != nil {
		return // shutting down is no trouble
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	key := what + cause.Error()
	if time.Since(n.lastSaid[key]) < time.Minute {
		return
	}
	if n.lastSaid == nil || len(n.lastSaid) > 100 {
		n.lastSaid = map[string]time.Time{}
	}
	n.lastSaid[key] = time.Now()
	n.log.Warn(what, "because", cause)
}
