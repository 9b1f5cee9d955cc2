// Package checker looks up the opt-out records of visitors' lists, at the pace that the package bulk allows.
package checker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/bulk"
	"github.com/doorstep-bot/doorstep/internal/domain/dnsrecord"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/process"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/bulklists"
)

const (
	// Lists are checked side by side, so that one whose DNS is slow holds up no other. Few may be long, which bounds the memory.
	mostLists     = 64
	mostLongLists = 8
	shortList     = 1000
	// The questions under way, of all lists and of one. Each dead name holds a place until it times out.
	mostQuestions, widest = 512, 256

	// A round gathers answers for one commit.
	roundTime = 25 * time.Millisecond
	saveEvery = 500 * time.Millisecond
	// pollEvery finds the lists that another process has left.
	pollEvery = 2 * time.Second
)

// Checker does one process's share of the checks.
type Checker struct {
	store    *store.Store
	resolver proof.Resolver
	warnings *process.Warnings
	rations  *bulk.Rations

	lists, longLists atomic.Int64
}

// New makes a checker, which does nothing until it runs.
func New(st *store.Store, resolver proof.Resolver, log *slog.Logger) *Checker {
	return &Checker{store: st, resolver: resolver, warnings: process.NewWarnings(log), rations: bulk.NewRations()}
}

// Run checks lists until ctx ends.
func (c *Checker) Run(ctx context.Context) error {
	var running sync.WaitGroup
	defer running.Wait()
	for ctx.Err() == nil {
		turn, err := c.claim(ctx)
		if err == nil {
			c.count(turn, 1)
			running.Go(func() {
				defer c.count(turn, -1)
				c.warn(ctx, c.check(ctx, turn))
			})
			continue
		}
		c.warn(ctx, err)
		select {
		case <-c.store.BulkLists.Arrivals():
		case <-time.After(pollEvery):
		case <-ctx.Done():
		}
	}
	return nil
}

// warn takes it as no trouble that there is no list to check, or that one has passed to another process.
func (c *Checker) warn(ctx context.Context, err error) {
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		c.warnings.Warn(ctx, "checking a visitor's list of sites failed, and will be tried again", err)
	}
}

func (c *Checker) claim(ctx context.Context) (bulklists.Turn, error) {
	switch {
	case c.lists.Load() >= mostLists:
		return bulklists.Turn{}, store.ErrNotFound
	case c.longLists.Load() >= mostLongLists:
		return c.store.BulkLists.Claim(ctx, shortList)
	}
	return c.store.BulkLists.Claim(ctx, bulk.MaxRows)
}

func (c *Checker) count(turn bulklists.Turn, change int64) {
	c.lists.Add(change)
	if len(turn.Outcomes) > shortList {
		c.longLists.Add(change)
	}
}

func (c *Checker) check(ctx context.Context, turn bulklists.Turn) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	list, err := c.store.BulkLists.ListOf(ctx, turn)
	if err != nil {
		return err
	}
	results, err := resultsOf(ctx, c.store, list, turn.Progress)
	if err != nil {
		return err
	}
	check := bulk.NewCheck(results, turn.Progress, c.rations, c.store.Now())
	// There is room for every task, so that none is left waiting if the check fails.
	answered := make(chan *bulk.Task, len(results))
	for savedAt := time.Now(); ; {
		if err := c.round(ctx, check, answered); err != nil {
			return err
		}
		if check.IsDone {
			return c.store.BulkLists.Save(ctx, turn, check.Progress)
		}
		if time.Since(savedAt) < saveEvery {
			continue
		}
		if err := c.store.BulkLists.Save(ctx, turn, check.Progress); err != nil {
			return err
		}
		savedAt = time.Now()
	}
}

// round begins what may be asked now, and follows the answers that have come meanwhile.
func (c *Checker) round(ctx context.Context, check *bulk.Check, answered chan *bulk.Task) error {
	width := min(widest, mostQuestions/int(c.lists.Load()))
	for _, task := range check.Next(width, c.store.Now()) {
		go func() {
			c.ask(ctx, task)
			answered <- task
		}()
	}
	if err := process.Sleep(ctx, roundTime); err != nil {
		return err
	}
	var findings []dnsrecord.Finding
	for range len(answered) {
		findings = append(findings, check.Note(<-answered, c.store.Now()))
	}
	if check.IsOver() {
		findings = append(findings, check.End()...)
	}
	return c.store.Exclusions.FollowRecords(ctx, findings...)
}

func (c *Checker) ask(ctx context.Context, task *bulk.Task) {
	var asking sync.WaitGroup
	for i, wanted := range task.Answers {
		asking.Go(func() { task.Answers[i] = dnsrecord.Ask(ctx, c.resolver, wanted.Place) })
	}
	asking.Wait()
}
