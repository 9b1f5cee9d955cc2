package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/doorstep-bot/doorstep/cmd/doorstep/terminal"
	"github.com/doorstep-bot/doorstep/internal/crawler/steering"
	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/locales"
)

type recrawlCommand struct {
	URLs []string `arg:"" optional:"" name:"url"`
	Site string   `help:"Every page of this site."`
	audited
}

func (c recrawlCommand) Run(e *environment) error {
	name, err := siteFlag(c.Site)
	if err != nil {
		return err
	}
	if (name == "") == (len(c.URLs) == 0) {
		return usageErrorf("give either URLs or --site")
	}
	if err := e.openExisting(); err != nil {
		return err
	}
	if name != "" {
		return c.recrawlSite(e, name)
	}
	urls, err := e.meantURLs(c.URLs)
	if err != nil {
		return err
	}
	var outcome error
	var names []site.Site
	for _, u := range urls {
		wasDisallowed, err := e.store.Frontier.Recrawl(e.ctx, u, c.by())
		switch {
		case wasDisallowed:
			terminal.Printf("disallowed: %s is fetched only if robots.txt has changed, which is checked once the copy is crawl.robots_ttl old\n", u)
		case err == nil:
			terminal.Println("due now:", u)
			names = append(names, u.Site)
		case steering.NotRecrawled(err) != "":
			note("%s: %s", u, locales.English(phrase.New(steering.NotRecrawled(err))))
			outcome = errReported
		default:
			return err
		}
	}
	slices.Sort(names)
	return cmp.Or(e.noteWaits(slices.Compact(names)...), outcome)
}

func (c recrawlCommand) recrawlSite(e *environment, name site.Site) error {
	due, err := e.store.Frontier.RecrawlSite(e.ctx, name, c.by())
	if problem := steering.NotRecrawled(err); problem != "" {
		return fmt.Errorf("%s: %s", name, locales.English(phrase.New(problem)))
	}
	if err != nil {
		return err
	}
	terminal.Printf("due now: %d URLs of %s\n", due, name)
	return e.noteWaits(name)
}

// noteWaits says what stands between being due and being fetched.
func (e *environment) noteWaits(names ...site.Site) error {
	published, err := e.store.Policies.Published(e.ctx)
	control, unread := e.store.Policies.Control(e.ctx)
	if err := errors.Join(err, unread); err != nil {
		return err
	}
	for _, name := range names {
		report, err := e.store.Reports.Site(e.ctx, name)
		if err != nil {
			return err
		}
		note("%s: %s", name, locales.English(steering.Waiting(e.store.Now(), published.Policy, report, control.Paused)))
	}
	return nil
}

type (
	pauseCommand  struct{ audited }
	resumeCommand struct{ audited }
)

func (c pauseCommand) Run(e *environment) error  { return e.setPaused(true, "paused", c.by()) }
func (c resumeCommand) Run(e *environment) error { return e.setPaused(false, "resumed", c.by()) }

func (e *environment) setPaused(paused bool, done string, by audit.By) error {
	if err := e.store.Policies.SetPaused(e.ctx, paused, by); err != nil {
		return err
	}
	terminal.Println(done)
	return nil
}

type scoreCommand struct {
	Site  string   `arg:""`
	Value *float64 `arg:"" optional:"" help:"Any number; leave it out to remove the score."`
	audited
}

func (c scoreCommand) Run(e *environment) error {
	if c.Value != nil && (math.IsNaN(*c.Value) || math.IsInf(*c.Value, 0)) {
		return usageErrorf("the score must be a finite number")
	}
	name, err := site.Parse(c.Site)
	if err != nil {
		return fmt.Errorf("%q: %w", c.Site, err)
	}
	if err := e.openExisting(); err != nil {
		return err
	}
	return e.store.Frontier.SetScore(e.ctx, name, c.Value, c.by())
}
