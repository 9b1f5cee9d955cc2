package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/cmd/doorstep/terminal"
	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
)

type pagesDeleteCommand struct {
	Hidden   bool    `xor:"what" required:"" help:"Pages that an opt-out, another exclusion or a changed setting hides, with their versions."`
	Versions bool    `xor:"what" required:"" help:"Earlier versions, and whatever else today's crawl.keep would not have kept."`
	Site     *string `help:"Keep to one site."`
	Yes      bool    `help:"Delete them for good. Without this they are only counted."`
	audited
}

func (c pagesDeleteCommand) Run(e *environment) error {
	name, err := c.site()
	if err != nil {
		return err
	}
	clearing := e.store.EarlierVersions()
	if c.Hidden {
		clearing = e.store.HiddenPages()
	}
	counted, err := clearing.Count(e.ctx, name)
	if err != nil {
		return err
	}
	if err := e.noteHolds(); err != nil {
		return err
	}
	if !c.Yes {
		c.printCount(counted)
		return nil
	}
	deleted, err := clearing.Delete(e.ctx, counted, c.by())
	if errors.Is(err, store.ErrLongReader) {
		return fmt.Errorf("out of the tables, but not erased from the files yet (%s): %w", c.describe(deleted), err)
	}
	if err != nil {
		return err
	}
	terminal.Println("deleted", c.describe(deleted))
	return nil
}

func (c pagesDeleteCommand) site() (site.Site, error) {
	switch {
	case c.Site == nil:
		return "", nil
	case strings.TrimSpace(*c.Site) == "":
		return "", usageErrorf("--site is empty") // an unset shell variable must not stand for every site
	}
	return siteFlag(*c.Site)
}

func (e *environment) noteHolds() error {
	hasHolds, err := e.store.Exclusions.HasHolds(e.ctx)
	if hasHolds {
		note("note: what a legal hold keeps is neither counted nor deleted")
	}
	return err
}

func (c pagesDeleteCommand) printCount(counted corpus.Surplus) {
	for _, one := range counted {
		if one.Copies() > 0 {
			terminal.Printf("%s\t%s\n", one.Site, c.describe(one))
		}
	}
	total := counted.Total()
	terminal.Printf("in all\t%s\n", c.describe(total))
	if total.Copies() > 0 {
		note("nothing was deleted; --yes deletes them for good")
	}
}

func (c pagesDeleteCommand) describe(count corpus.SiteSurplus) string {
	if c.Hidden && count.Since.IsZero() {
		return fmt.Sprint("hidden pages: ", count.Pages)
	}
	if c.Hidden {
		return fmt.Sprint("hidden pages: ", count.Pages, ", since ", count.Since.UTC().Format(time.DateOnly))
	}
	text := fmt.Sprint("earlier versions: ", count.Versions)
	if count.Pages > 0 {
		text += fmt.Sprint(", pages that only an archive keeps: ", count.Pages)
	}
	if count.Responses > 0 {
		text += fmt.Sprint(", whole responses: ", count.Responses)
	}
	return text
}
