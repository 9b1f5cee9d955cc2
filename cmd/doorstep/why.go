package main

import (
	"github.com/doorstep-bot/doorstep/cmd/doorstep/terminal"
	"github.com/doorstep-bot/doorstep/internal/crawler/steering"
	"github.com/doorstep-bot/doorstep/locales"
)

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
			terminal.Println()
		}
		terminal.Println(explanation.State, u)
		for _, sentence := range explanation.Sentences {
			terminal.Println(" ", terminal.Printable(locales.English(sentence)))
		}
	}
	return nil
}
