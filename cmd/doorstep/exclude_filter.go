package main

import (
	"errors"
	"io"
	"os"

	"github.com/doorstep-bot/doorstep/internal/data/sieve"
	"github.com/doorstep-bot/doorstep/internal/domain/blocklist"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

type excludeFilterCommand struct {
	File  string `arg:"" default:"-" help:"The list; standard input by default. For other formats, see dataset filter."`
	Field string `default:"url" help:"The JSON field that holds the URL."`
	someUses
}

func (c excludeFilterCommand) Run(e *environment) error {
	if err := e.openExisting(); err != nil {
		return err
	}
	stream := sieve.Stream{
		Field:  c.Field,
		List:   e.latestExclusions(c.uses),
		Reject: func(number int64, line []byte, cause error) { note("line %d: %.120q: %v", number, line, cause) },
	}
	var counts sieve.Counts
	err := readFile(c.File, func(input io.Reader) (err error) {
		counts, err = stream.Filter(input, os.Stdout)
		return err
	})
	if errors.Is(err, sieve.ErrNotLines) {
		return err
	}
	note("%s", counts)
	if err == nil && counts.Rejected > 0 {
		return errReported
	}
	return err
}

// latestExclusions returns a function that reads the exclusions anew whenever they have changed.
func (e *environment) latestExclusions(uses usage.Set) func() (*blocklist.List, error) {
	var list *blocklist.List
	var position int64
	return func() (*blocklist.List, error) {
		latest, err := e.store.Exclusions.LastChange(e.ctx)
		if err != nil {
			return nil, err
		}
		if list == nil || latest != position {
			position = latest
			list, err = e.store.Exclusions.Snapshot(e.ctx, position, uses)
		}
		return list, err
	}
}
