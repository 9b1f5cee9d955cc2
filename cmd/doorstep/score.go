package main

import (
	"errors"
	"fmt"
	"math"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

type scoreCommand struct {
	Site  string   `arg:""`
	Value *float64 `arg:"" optional:"" help:"Any number; leave it out to remove the score."`
	audited
}

func (c scoreCommand) Run(e *environment) error {
	if c.Value != nil && (math.IsNaN(*c.Value) || math.IsInf(*c.Value, 0)) {
		return usageError{errors.New("the score must be a finite number")}
	}
	name, err := site.Parse(c.Site)
	if err != nil {
		return fmt.Errorf("%q: %w", c.Site, err)
	}
	if err := e.openExisting(); err != nil {
		return err
	}
	return e.store.Frontier.SetScore(e.ctx, name, c.Value, c.by())
}
