package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/doorstep-bot/doorstep/cmd/doorstep/terminal"
	"github.com/doorstep-bot/doorstep/internal/crawler/steering"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

type seedListCommand struct {
	Site string `help:"Keep to one site."`
}

func (c seedListCommand) Run(e *environment) error {
	const seedsPerRead = 1000
	name, err := siteFlag(c.Site)
	if err != nil {
		return err
	}
	if err := e.openExisting(); err != nil {
		return err
	}
	out := bufio.NewWriter(os.Stdout)
	for after := (site.URL{}); ; {
		seeds, err := e.store.Frontier.Seeds(e.ctx, name, after, seedsPerRead)
		if len(seeds) == 0 && err == nil && after == (site.URL{}) {
			note("there are no seeds")
		}
		for i := range seeds {
			fmt.Fprintln(out, seedLine(steering.SeedRecordOf(&seeds[i], e.store.Now())))
		}
		if len(seeds) < seedsPerRead {
			return errors.Join(err, out.Flush())
		}
		after = seeds[len(seeds)-1].URL
	}
}

func seedLine(seed steering.SeedRecord) string {
	cells := []string{seed.URL, string(seed.Outcome), fmt.Sprint("priority ", seed.Priority)}
	if seed.Depth != nil {
		cells = append(cells, fmt.Sprint("depth ", *seed.Depth))
	}
	if seed.Within != "" {
		cells = append(cells, "within "+seed.Within)
	}
	if !seed.DueAt.IsZero() {
		cells = append(cells, "due "+terminal.Moment(seed.DueAt))
	}
	return strings.Join(cells, "\t")
}

type seedRemoveCommand struct {
	URLs        []string `arg:"" name:"url"`
	DeletePages bool     `help:"Also delete the pages that were found from them. This works on a seed that has been removed before."`
	audited
}

func (c seedRemoveCommand) Run(e *environment) error {
	urls, err := e.meantURLs(c.URLs)
	if err != nil {
		return err
	}
	result, err := e.store.RemoveSeeds(e.ctx, urls, c.DeletePages, c.by())
	if err != nil {
		return err
	}
	fmt.Printf("removed %d, not seeds %d; URLs that are no longer fetched: %d\n", result.Removed, len(result.Unknown), result.SetAside)
	if result.Deleted > 0 {
		if err := e.store.Erase(e.ctx); err != nil {
			return fmt.Errorf("%d pages are out of the tables, but not erased from the files yet: %w", result.Deleted, err)
		}
		fmt.Println("pages deleted:", result.Deleted)
	}
	switch {
	case result.Pages > 0 && c.DeletePages:
		note("note: pages that a legal hold keeps: %d", result.Pages)
	case result.Pages > 0:
		note("note: stored pages that stay, without further visits: %d; --delete-pages deletes them", result.Pages)
	}
	for _, u := range result.Unknown {
		note(`%s is not a seed; see "doorstep seed list"`, u)
	}
	if len(result.Unknown) > 0 {
		return errReported
	}
	return nil
}
