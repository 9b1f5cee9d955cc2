// Package notices logs a lasting trouble once a minute rather than at every attempt.
package notices

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const mostRemembered = 100

// Board remembers what it has said lately.
type Board struct {
	log      *slog.Logger
	mu       sync.Mutex
	lastSaid map[string]time.Time
}

// New makes a board that writes to a log.
func New(log *slog.Logger) *Board { return &Board{log: log, lastSaid: map[string]time.Time{}} }

// Warn says nothing once ctx has ended, since shutting down is no trouble.
func (b *Board) Warn(ctx context.Context, what string, cause error) {
	if ctx.Err() != nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	key := what + cause.Error()
	if time.Since(b.lastSaid[key]) < time.Minute {
		return
	}
	if len(b.lastSaid) > mostRemembered {
		clear(b.lastSaid)
	}
	b.lastSaid[key] = time.Now()
	b.log.Warn(what, "because", cause)
}
