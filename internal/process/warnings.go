package process

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const mostRemembered = 100

// Warnings logs a lasting trouble once a minute rather than at every attempt.
type Warnings struct {
	log      *slog.Logger
	mu       sync.Mutex
	lastSaid map[string]time.Time
}

// NewWarnings writes to a log.
func NewWarnings(log *slog.Logger) *Warnings {
	return &Warnings{log: log, lastSaid: map[string]time.Time{}}
}

// Warn says nothing once ctx has ended, since shutting down is no trouble.
func (w *Warnings) Warn(ctx context.Context, what string, cause error) {
	if ctx.Err() != nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	key := what + cause.Error()
	if time.Since(w.lastSaid[key]) < time.Minute {
		return
	}
	if len(w.lastSaid) > mostRemembered {
		clear(w.lastSaid)
	}
	w.lastSaid[key] = time.Now()
	w.log.Warn(what, "because", cause)
}
