package main

import (
	"fmt"
	"math"
	"time"

	"github.com/doorstep-bot/doorstep/cmd/doorstep/terminal"
	"github.com/doorstep-bot/doorstep/internal/data/export"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

type historyCommand struct {
	Site string `arg:""`
	JSON bool   `name:"json" help:"Print a line of JSON for each event."`
	Sign bool   `help:"Sign the history, so that receipt verify can check it."`
}

func (c historyCommand) Run(e *environment) error {
	address, err := site.ParseToJudge(c.Site)
	if err != nil {
		return usageErrorf("%q: %w", c.Site, err)
	}
	if err := e.openExisting(); err != nil {
		return err
	}
	write := export.WriteTimeline
	if c.JSON {
		write = export.WriteTimelineJSON
	}
	if c.Sign {
		return e.printSignedHistory(address.Site, write)
	}
	entries, err := e.store.Reports.Timeline(e.ctx, address.Site, math.MaxInt32)
	if err != nil {
		return err
	}
	if len(entries) == 0 {
		note("nothing has been done about %s", address.Site)
	}
	return write(terminal.Out, entries)
}

func (e *environment) printSignedHistory(name site.Site, write export.TimelineWriter) error {
	issuer, err := e.issuer()
	if err != nil {
		return err
	}
	signed, err := export.SignedHistory(e.ctx, e.store, issuer, name, write)
	if err != nil {
		return err
	}
	_, err = terminal.Out.Write(signed)
	return err
}

type reportCommand struct {
	From day `required:"" placeholder:"DATE" help:"The first day, such as 2030-01-01, in UTC."`
	To   day `required:"" placeholder:"DATE" help:"The last day, which counts too."`
}

type day struct{ start time.Time }

func (d *day) UnmarshalText(text []byte) (err error) {
	d.start, err = time.Parse(time.DateOnly, string(text))
	if err != nil {
		return fmt.Errorf("%q is not a date such as 2030-01-31", text)
	}
	return nil
}

func (c reportCommand) Run(e *environment) error {
	if c.To.start.Before(c.From.start) {
		return usageErrorf("--to is before --from")
	}
	if err := e.openExisting(); err != nil {
		return err
	}
	rows, err := e.store.Reports.Transparency(e.ctx, export.Days(c.From.start, c.To.start))
	if err != nil {
		return err
	}
	return export.WriteReport(terminal.Out, rows)
}
