package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/cmd/doorstep/terminal"
	"github.com/doorstep-bot/doorstep/internal/data/lists"
	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

type seedCommands struct {
	Add    seedAddCommand    `cmd:"" help:"Queue URLs."`
	Import seedImportCommand `cmd:"" help:"Queue the URLs in a file."`
	List   seedListCommand   `cmd:"" help:"List the seeds."`
	Remove seedRemoveCommand `cmd:"" help:"Stop crawling from seeds, without excluding anything."`
}

type seedOptions struct {
	Priority int    `help:"From 0 to 9; higher goes first."`
	Depth    *int   `help:"Follow links only this deep, if less than crawl.max_depth." placeholder:"N"`
	Within   string `help:"Follow links only under this URL or path." placeholder:"PREFIX"`
	audited
}

func (o seedOptions) defaults() (frontier.Seed, error) {
	seed, err := lists.NewSeed(o.Priority, o.Depth)
	if err != nil {
		return seed, usageError{err}
	}
	return seed, nil
}

func (o seedOptions) parse(typed []string) ([]frontier.Seed, error) {
	seed, err := o.defaults()
	if err != nil {
		return nil, err
	}
	return parseAll(typed, func(address string) (frontier.Seed, error) {
		seed.URL, err = lists.ParseSeed(address)
		if err != nil {
			return seed, err
		}
		seed.Within, err = lists.ParseWithin(seed.URL, o.Within)
		if err != nil {
			return seed, usageError{fmt.Errorf("--within: %w", err)}
		}
		if seed.Within != (site.URL{}) && seed.Within.Site != seed.URL.Site {
			note("note: %s is on another site than --within, so none of its own site's links is followed", seed.URL)
		}
		return seed, nil
	})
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

func (e *environment) addSeeds(seeds []frontier.Seed, by audit.By, progress func(int)) (frontier.Seeded, error) {
	if err := e.store.Frontier.AuditSeeds(e.ctx, by, seeds); err != nil {
		return frontier.Seeded{}, err
	}
	result, err := e.store.Frontier.AddSeeds(e.ctx, seeds, progress)
	for _, u := range result.Excluded {
		note("%s is excluded and was not queued", u)
	}
	if result.Changed > 0 {
		note("note: seeds whose earlier --depth and --within were replaced: %d", result.Changed)
	}
	limit := e.config.Crawl.MaxDepth
	isDeeper := func(seed frontier.Seed) bool { return seed.MaxDepth > limit && seed.MaxDepth < policy.MaxDepth }
	if slices.ContainsFunc(seeds, isDeeper) {
		note("note: crawl.max_depth is %d, and holds for a seed with a greater depth too", limit)
	}
	return result, err
}

type seedAddCommand struct {
	URLs []string `arg:"" name:"url"`
	seedOptions
}

func (c seedAddCommand) Run(e *environment) error {
	seeds, err := c.parse(c.URLs)
	if err != nil {
		return err
	}
	if err := e.open(); err != nil {
		return err
	}
	result, err := e.addSeeds(seeds, c.by(), nil)
	if err == nil {
		fmt.Printf("added %d, already present %d, excluded %d\n", result.Added, result.Present, len(result.Excluded))
	}
	for _, entry := range result.Fetched {
		fmt.Println(e.whenDue(entry))
	}
	return err
}

func (e *environment) whenDue(entry frontier.Entry) string {
	const hint = `; "doorstep recrawl" asks for it now`
	switch {
	case entry.DueAt.IsZero():
		return fmt.Sprintf("%s has been asked for already, and is not due again%s", entry.URL, hint)
	case entry.DueAt.After(e.store.Now()):
		return fmt.Sprintf("%s has been asked for already, and is next due on %s%s", entry.URL, terminal.Moment(entry.DueAt), hint)
	}
	return fmt.Sprintf("%s has been asked for already, and is due again now", entry.URL)
}

type seedImportCommand struct {
	File string `arg:"" help:"A list of URLs, or - for standard input."`
	seedOptions
}

func (c seedImportCommand) Run(e *environment) error {
	defaults, err := c.defaults()
	if err != nil {
		return err
	}
	if err := e.open(); err != nil {
		return err
	}
	var seeds []frontier.Seed
	var report lists.Report
	err = readFile(c.File, func(input io.Reader) (err error) {
		seeds, report, err = lists.ReadSeeds(input, defaults, c.Within)
		return err
	})
	if err != nil {
		return err
	}
	result, err := e.addSeeds(seeds, c.by(), terminal.Bar("queueing", len(seeds)))
	if err != nil {
		return err
	}
	fmt.Printf("added %d, already present %d, rejected %d, excluded %d\n",
		result.Added, result.Present, len(report.Rejected), len(result.Excluded))
	if len(result.Fetched) > 0 {
		note("note: seeds that have been asked for already, and keep their dates: %d", len(result.Fetched))
	}
	return tell(report, len(seeds))
}

func readFile(name string, read func(io.Reader) error) error {
	input := os.Stdin
	if name != "-" {
		var err error
		input, err = os.Open(name)
		if err != nil {
			return err
		}
		defer input.Close()
	}
	if err := read(input); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func tell(report lists.Report, accepted int) error {
	if accepted+len(report.Rejected) == 0 {
		note("warning: the file is empty, or holds no address, so nothing was imported")
	}
	if len(report.UnreadColumns) > 0 {
		note("note: columns that were not read: %.300q", strings.Join(report.UnreadColumns, ", "))
	}
	for _, line := range report.Titles {
		note("note: line %d was taken for a title or a note, and not imported", line)
	}
	for _, rejection := range report.Rejected {
		note("%s", rejection)
	}
	if len(report.Rejected) > 0 {
		return errReported
	}
	return nil
}
