package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/archive"
	"github.com/doorstep-bot/doorstep/internal/terminal"
	"github.com/doorstep-bot/doorstep/store"
)

type pagesCommands struct {
	Search pagesSearchCommand `cmd:"" help:"Find stored pages by their words."`
	Export pagesExportCommand `cmd:"" help:"Write stored pages to standard output."`
}

type pagesSearchCommand struct {
	Query []string `arg:"" help:"Words that must all occur. Double quotes make a phrase."`
	Limit int      `default:"20" help:"The most hits to show, up to 10000."`
}

func (c pagesSearchCommand) Run(e *environment) error {
	if c.Limit < 1 || c.Limit > 10_000 {
		return usageError{errors.New("--limit must be from 1 to 10000")}
	}
	if err := e.open(); err != nil {
		return err
	}
	if !e.config.Crawl.Search {
		return usageError{errors.New("crawl.search is off, so there is no index")}
	}
	if err := e.store.IndexTexts(e.ctx); err != nil {
		return err
	}
	hits, err := e.store.Search(e.ctx, strings.Join(c.Query, " "), "", c.Limit)
	if errors.Is(err, store.ErrBadQuery) {
		return usageError{err}
	}
	for _, hit := range hits {
		fmt.Printf("%s\t%s\t%s\n", hit.URL, terminal.Printable(hit.Title), terminal.Printable(hit.Snippet))
	}
	return err
}

type pagesExportCommand struct {
	Format string `default:"jsonl" enum:"jsonl,warc" help:"One of: ${enum}."`
}

func (c pagesExportCommand) Run(e *environment) error {
	if err := e.open(); err != nil {
		return err
	}
	if c.Format == "jsonl" {
		return archive.WriteJSONLines(os.Stdout, e.store.Pages(e.ctx))
	}
	withheld, err := archive.WriteWARC(os.Stdout, e.store.Pages(e.ctx), e.store.Now())
	if withheld > 0 {
		note("pages left out because they are marked noarchive: %d", withheld)
	}
	return err
}
