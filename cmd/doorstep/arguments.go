package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/doorstep-bot/doorstep/internal/crawler/steering"
	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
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

// audited is embedded by commands that appear in the audit log.
type audited struct {
	Reason string `help:"Why, for the audit log."`
}

func (a audited) by() audit.By {
	by := audit.By{Actor: "command", Reason: a.Reason}
	if account, err := user.Current(); err == nil {
		by.Actor += ":" + account.Username
	}
	return by
}

// enum spells values for the tag of that name.
func enum[T ~string](values []T) string {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = string(value)
	}
	return strings.Join(names, ",")
}

// siteFlag reads --site, which may be a private host that network.allow_private admits. It is empty for every site.
func siteFlag(typed string) (site.Site, error) {
	if typed == "" {
		return "", nil
	}
	name, err := steering.ParseSite(typed)
	if err != nil {
		return "", usageErrorf("--site: %w", err)
	}
	return name, nil
}

// parseAll reads every argument before anything is done with one.
func parseAll[T any](typed []string, parse func(string) (T, error)) ([]T, error) {
	parsed := make([]T, len(typed))
	for i, text := range typed {
		var err error
		parsed[i], err = parse(text)
		if err != nil {
			return nil, fmt.Errorf("%.120q: %w", text, err)
		}
	}
	return parsed, nil
}

// meantURLs asks the store, since it knows which spelling of an address is meant.
func (e *environment) meantURLs(typed []string) ([]site.URL, error) {
	return parseAll(typed, func(address string) (site.URL, error) { return steering.Meant(e.ctx, e.store, address) })
}

// readFile takes "-" for standard input.
func readFile[T any](name string, read func(io.Reader) (T, error)) (content T, err error) {
	input := os.Stdin
	if name != "-" {
		input, err = os.Open(name)
		if err != nil {
			return content, err
		}
		defer input.Close()
	}
	content, err = read(input)
	if err != nil {
		return content, fmt.Errorf("%s: %w", name, err)
	}
	return content, nil
}

// refuseRepeatedFlags keeps a flag that takes one value from dropping another.
func refuseRepeatedFlags(chosen *kong.Context) error {
	given := map[*kong.Flag]bool{}
	for _, part := range chosen.Path {
		flag := part.Flag
		if flag == nil || flag.IsBool() || flag.IsCumulative() {
			continue
		}
		if given[flag] {
			return fmt.Errorf("--%s takes one value, and was given twice", flag.Name)
		}
		given[flag] = true
	}
	return nil
}
