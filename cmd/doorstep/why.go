package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/doorstep-bot/doorstep/cmd/doorstep/terminal"
	"github.com/doorstep-bot/doorstep/internal/crawler/steering"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/locales"
)

// meantURLs opens the store, since it knows which spelling of an address is meant.
func (e *environment) meantURLs(typed []string) ([]site.URL, error) {
	if err := e.openExisting(); err != nil {
		return nil, err
	}
	return parseAll(typed, func(address string) (site.URL, error) { return steering.Meant(e.ctx, e.store, address) })
}

func printJSON[Record any](record Record) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(record)
}

type whyCommand struct {
	URLs []string `arg:"" name:"url"`
	JSON bool     `help:"Print a line of JSON for each."`
}

func (c whyCommand) Run(e *environment) error {
	urls, err := e.meantURLs(c.URLs)
	if err != nil {
		return err
	}
	for i, u := range urls {
		explanation, err := steering.Explain(e.ctx, e.store, u, steering.Operator)
		if err != nil {
			return err
		}
		if c.JSON {
			if err := printJSON(explanation.Record(locales.English)); err != nil {
				return err
			}
			continue
		}
		if i > 0 {
			fmt.Println()
		}
		fmt.Println(explanation.State, u)
		for _, sentence := range explanation.Sentences {
			fmt.Println(" ", terminal.Printable(locales.English(sentence)))
		}
	}
	return nil
}
