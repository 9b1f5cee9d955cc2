package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// someUses is a flag that may be repeated, or hold a list.
type someUses struct {
	Use  []string `sep:"none" placeholder:"USE" help:"Only these uses, instead of all: search, ai-use, train-ai, archive, research."`
	uses usage.Set
}

// AfterApply is called by the parser, so that a mistake is a usage error.
func (u *someUses) AfterApply() (err error) {
	// An unset shell variable must not lift every use.
	if slices.ContainsFunc(u.Use, func(value string) bool { return strings.TrimSpace(value) == "" }) {
		return errors.New("--use is empty")
	}
	u.uses, err = usage.ParseSet(u.Use...)
	if err != nil {
		return fmt.Errorf("--use: %w", err)
	}
	return nil
}
