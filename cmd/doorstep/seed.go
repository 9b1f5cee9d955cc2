package main

import (
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/doorstep-bot/doorstep/internal/lists"
	"github.com/doorstep-bot/doorstep/internal/terminal"
	"github.com/doorstep-bot/doorstep/store"
)

type seedCommands struct {
	Add    seedAddCommand    `cmd:"" help:"Queue URLs."`
	Import seedImportCommand `cmd:"" help:"Queue the URLs in a file."`
}

type seedOptions struct {
	Priority int  `help:"From 0 to 9; higher goes first."`
	Depth    *int `help:"Follow links only this deep, if less than crawl.max_depth." placeholder:"N"`
	audited
}

func (o seedOptions) defaults() (store.Seed, error) {
	seed, err := lists.NewSeed(o.Priority, o.Depth)
	if err != nil {
		return seed, usageError{err}
	}
	return seed, nil
}

func (o seedOptions) parse(typed []string) ([]store.Seed, error) {
	seed, err := o.defaults()
	if err != nil {
		return nil, err
	}
	return parseAll(typed, func(address string) (store.Seed, error) {
		seed.URL, err = lists.ParseSeed(address)
		return seed, err
	})
}

// parseAll reads every argument before anything is done with one.
func parseAll[T any](typed []string, parse func(string) (T, error)) ([]T, error) {
	parsed := make([]T, len(typed))
	for i, text := range typed {
		var err error
		if parsed[i], err = parse(text); err != nil {
			return nil, fmt.Errorf("%.120q: %w", text, err)
		}
	}
	return parsed, nil
}

func (e *environment) addSeeds(seeds []store.Seed, by store.By, progress func(int)) (store.Seeded, error) {
	subject := strconv.Itoa(len(seeds))
	if len(seeds) == 1 {
		subject = seeds[0].URL.String()
	}
	if err := e.store.Audit(e.ctx, by, store.ActionSeed, subject); err != nil {
		return store.Seeded{}, err
	}
	result, err := e.store.AddSeeds(e.ctx, seeds, progress)
	for _, u := range result.Excluded {
		note("%s is excluded and was not queued", u)
	}
	return result, err
}

type seedAddCommand struct {
	URLs []string `arg:"" name:"url"`
	seedOptions
}

func (c seedAddCommand) Run(e *environment) error {
	seeds, err := c.parse(c.URLs)
	if err == nil {
		err = e.open()
	}
	if err != nil {
		return err
	}
	result, err := e.addSeeds(seeds, c.by(), nil)
	if err == nil {
		fmt.Printf("added %d, already present %d, excluded %d\n", result.Added, result.Present, len(result.Excluded))
	}
	return err
}

type seedImportCommand struct {
	File string `arg:"" help:"A list of URLs, or - for standard input."`
	seedOptions
}

func (c seedImportCommand) Run(e *environment) error {
	defaults, err := c.defaults()
	if err == nil {
		err = e.open()
	}
	var seeds []store.Seed
	var report lists.Report
	if err == nil {
		err = readFile(c.File, func(input io.Reader) (err error) {
			seeds, report, err = lists.ReadSeeds(input, defaults)
			return err
		})
	}
	if err != nil {
		return err
	}
	result, err := e.addSeeds(seeds, c.by(), terminal.Bar("queueing", len(seeds)))
	if err != nil {
		return err
	}
	fmt.Printf("added %d, already present %d, rejected %d, excluded %d\n", result.Added, result.Present, len(report.Rejected), len(result.Excluded))
	return tell(report)
}

func readFile(name string, read func(io.Reader) error) error {
	input := os.Stdin
	if name != "-" {
		var err error
		if input, err = os.Open(name); err != nil {
			return err
		}
		defer input.Close()
	}
	if err := read(input); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func tell(report lists.Report) error {
	for _, line := range report.Titles {
		note("note: line %d holds no address and was taken for a title", line)
	}
	for _, rejection := range report.Rejected {
		note("%s", rejection)
	}
	if len(report.Rejected) > 0 {
		return errReported
	}
	return nil
}
