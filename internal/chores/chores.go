// Package chores is the housekeeping that goes on for as long as a process runs.
package chores

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/doorstep-bot/doorstep/internal/process"
	"github.com/doorstep-bot/doorstep/store"
)

// Chore is one job that is repeated. It is safe for several processes to do the same one.
type Chore struct {
	Name  string
	Every time.Duration
	Do    func(context.Context) error
}

// Repeat does each chore on its own, so that none waits for another, until ctx ends.
func Repeat(ctx context.Context, log *slog.Logger, chores []Chore) {
	troubles := process.NewWarnings(log)
	var running sync.WaitGroup
	for _, chore := range chores {
		running.Go(func() { chore.repeat(ctx, troubles) })
	}
	running.Wait()
}

func (c Chore) repeat(ctx context.Context, troubles *process.Warnings) {
	for ctx.Err() == nil {
		if err := c.try(ctx); err != nil {
			troubles.Warn(ctx, c.Name+" failed and will be tried again", err)
		}
		select {
		case <-time.After(c.Every):
		case <-ctx.Done():
		}
	}
}

func (c Chore) try(ctx context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return c.Do(ctx)
}

// Once does each chore to its end, in order. Waiting for a long reader is no failure.
func Once(ctx context.Context, chores []Chore) error {
	var errs []error
	for _, chore := range chores {
		if err := chore.try(ctx); !errors.Is(err, store.ErrLongReader) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}
