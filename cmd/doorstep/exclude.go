package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/doorstep-bot/doorstep/cmd/doorstep/terminal"
	"github.com/doorstep-bot/doorstep/internal/data/lists"
	"github.com/doorstep-bot/doorstep/internal/data/sieve"
	"github.com/doorstep-bot/doorstep/internal/domain/blocklist"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/feed"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

type excludeCommands struct {
	Add    excludeAddCommand    `cmd:"" store:"any" help:"Exclude sites, domains, prefixes or URLs."`
	Remove excludeRemoveCommand `cmd:"" store:"existing" help:"Lift exclusions."`
	Import excludeImportCommand `cmd:"" store:"any" help:"Add the exclusions in a file."`
	Export excludeExportCommand `cmd:"" help:"Write the exclusions to standard output, takedowns and holds too unless --source is given."`
	Check  excludeCheckCommand  `cmd:"" store:"existing" help:"Say whether URLs are excluded."`
	Filter excludeFilterCommand `cmd:"" store:"existing" help:"Copy a URL list or JSON Lines to standard output without what is excluded."`
}

type targets struct {
	Scope   site.Scope `default:"site" enum:"${scopes}" help:"One of: ${enum}."`
	Targets []string   `arg:"" name:"target"`
	someUses
	audited
}

func (t targets) rules() ([]site.Rule, error) {
	return parseAll(t.Targets, func(typed string) (site.Rule, error) { return site.ParseRule(t.Scope, typed) })
}

type excludeAddCommand struct{ targets }

func (c excludeAddCommand) Run(e *environment) error {
	rules, err := c.rules()
	if err != nil {
		return err
	}
	added, err := e.store.Exclusions.Exclude(e.ctx, rules, c.uses, exclusion.FromStaff, c.by())
	if err != nil {
		return err
	}
	for _, rule := range rules {
		terminal.Println("excluded", exclusion.Describe(rule, c.uses))
	}
	noteCount("note: already present", len(rules)-added)
	published, err := e.store.Policies.Published(e.ctx)
	if err == nil && published.Version > 0 && len(published.StoppedBy(c.uses)) == 0 {
		note("note: no bot on the bot page has that use, so none of them is stopped")
	}
	return err
}

type excludeRemoveCommand struct {
	targets
	Source []exclusion.Source `default:"form,owner,staff,import" help:"Lift only from these sources. A takedown is lifted only if case is named, and a followed list's entry only if list or list:NAME is."`
}

// Validate is called by the parser, so that a mistake is a usage error.
func (c excludeRemoveCommand) Validate() error {
	for _, source := range c.Source {
		if source == exclusion.FromDNS {
			return errors.New("--source dns cannot be lifted: it ends when the site removes its opt-out record")
		}
		if !source.CanBeLifted() {
			return fmt.Errorf("--source must be one of %s, list or list:NAME but got %.40q", enum(exclusion.Sources), source)
		}
	}
	return nil
}

func (c excludeRemoveCommand) Run(e *environment) error {
	rules, err := c.rules()
	if err != nil {
		return err
	}
	var outcome error
	for _, rule := range rules {
		if err := c.nameTakedowns(e, rule); err != nil {
			return err
		}
		lifted, remaining, err := e.store.Lift(e.ctx, exclusion.Lift{Rule: rule, Uses: c.uses, Sources: c.Source}, c.by())
		if err != nil {
			return err
		}
		if lifted > 0 {
			terminal.Println("lifted", exclusion.Describe(rule, c.uses))
		}
		if slices.Contains(remaining, exclusion.FromDNS) {
			note("%s stays in force until the site removes its opt-out record from DNS; the bot page checks that at /opt-out/record", rule)
		}
		switch {
		case slices.Contains(remaining, exclusion.FromHold):
			note("%s stays in force under a legal hold, which an administrator can end in the console", rule)
		case slices.Contains(remaining, exclusion.FromCase) && c.uses != usage.Everything:
			note("%s stays in force from a takedown, which cannot be lifted for some uses only", rule)
		case slices.ContainsFunc(remaining, exclusion.Source.CanBeLifted):
			note("%s stays in force from %v; see --source", rule, remaining)
		case lifted+len(remaining) == 0:
			note("there is no exclusion %s; see --scope", exclusion.Describe(rule, c.uses))
		}
		if lifted == 0 {
			outcome = errReported
		}
		if err := c.nameWiderRule(e, rule); err != nil {
			return err
		}
	}
	return outcome
}

func (c excludeRemoveCommand) nameWiderRule(e *environment, rule site.Rule) error {
	verdicts, err := e.store.Exclusions.Check(e.ctx, rule.Start())
	if err != nil {
		return err
	}
	for _, wider := range verdicts[0].For(c.uses) {
		if wider.Rule != rule && wider.Includes(rule) {
			note("note: %s is still covered by %s, from %s", rule, exclusion.Describe(wider.Rule, wider.Uses), wider.Source)
			break
		}
	}
	return nil
}

func (c excludeRemoveCommand) nameTakedowns(e *environment, rule site.Rule) error {
	if !slices.Contains(c.Source, exclusion.FromCase) || c.uses != usage.Everything {
		return nil
	}
	cases, err := e.store.Cases.TakedownsOf(e.ctx, rule)
	for _, k := range cases {
		note("note: this lifts %s in case %d (%s)", rule, k.ID, k.Reason)
	}
	return err
}

type excludeImportCommand struct {
	File string   `arg:"" help:"A list, table, hosts file, Heritrix list or JSON, or - for standard input."`
	Use  []string `sep:"none" placeholder:"USE" help:"The uses that a row refuses if it names none, instead of all."`
	uses usage.Set
	audited
}

// AfterApply is called by the parser, so that a mistake is a usage error.
func (c *excludeImportCommand) AfterApply() error {
	flag := someUses{Use: c.Use}
	err := flag.AfterApply()
	c.uses = flag.uses
	return err
}

func (c excludeImportCommand) Run(e *environment) error {
	list, err := readFile(c.File, func(input io.Reader) (lists.Exclusions, error) {
		return lists.ReadExclusionsFor(input, c.uses, e.store.Now())
	})
	if err != nil {
		return err
	}
	added, err := e.store.Exclusions.Import(e.ctx, list.Entries, c.by(), terminal.Bar("importing", len(list.Entries)))
	if err != nil {
		return fmt.Errorf("stopped after adding %d; importing the file again is safe: %w", added, err)
	}
	terminal.Printf("added %d, already present %d, rejected %d\n", added, len(list.Entries)-added, len(list.Rejected))
	if c.uses == usage.Everything {
		noteCount("note: entries that refuse only the uses that they name", list.Narrow())
	}
	for _, inexact := range list.Inexact {
		note("note: %s", inexact)
	}
	noteCount("note: addresses with a path exclude that section only, not their whole site", list.Sections)
	noteCount("note: dates that are ambiguous or unreadable were replaced with today's (write them as 2006-01-31)", list.UnreadDates)
	return tell(list.Report, len(list.Entries))
}

type excludeExportCommand struct {
	Format lists.Format `default:"text" help:"One of: text, csv, json, squid, nutch, heritrix, stormcrawler."`
	Source []string     `sep:"none" placeholder:"SOURCE" help:"Only these sources: form, owner, staff, import, dns, case, hold, list or list:NAME. A list for outsiders has the first five."`
	someUses
}

func (c excludeExportCommand) Run(e *environment) error {
	if !slices.Contains(lists.Formats, c.Format) {
		return usageErrorf("--format must be one of %v", lists.Formats)
	}
	sources, err := lists.ParseSources(c.Source)
	if err != nil {
		return usageErrorf("--source: %w", err)
	}
	if err := e.openExisting(); err != nil {
		return err
	}
	omitted, err := lists.ExportStore(e.ctx, terminal.Out, c.Format, e.store, c.uses, sources...)
	if len(omitted) > 0 {
		note("left out, because the format %s cannot hold them: %s", c.Format, omitted)
	}
	return err
}

type excludeCheckCommand struct {
	URLs []string `arg:"" name:"url"`
	someUses
}

func (c excludeCheckCommand) Run(e *environment) error {
	urls, err := parseAll(c.URLs, site.ParseAsked)
	if err != nil {
		return err
	}
	verdicts, err := e.store.Exclusions.Check(e.ctx, urls...)
	if err != nil {
		return err
	}
	for i, verdict := range verdicts {
		verdict = verdict.For(c.uses)
		if verdict.Excluded() {
			terminal.Printf("excluded %s (%s, from %s)\n", urls[i], exclusion.Describe(verdict[0].Rule, verdict[0].Uses), verdict[0].Source)
		} else {
			terminal.Println("allowed", urls[i])
		}
	}
	return nil
}

type excludeFilterCommand struct {
	File   string   `arg:"" default:"-" help:"The list; standard input by default. For other formats, see dataset filter."`
	Fields []string `name:"field" sep:"none" default:"url" placeholder:"FIELD" help:"The JSON field that holds the URL. May be repeated."`
	someUses
}

func (c excludeFilterCommand) Run(e *environment) error {
	stream := sieve.Stream{
		Fields: c.Fields,
		List:   e.latestExclusions(c.uses),
		Reject: func(number int64, line []byte, cause error) { note("line %d: %.120q: %v", number, line, cause) },
	}
	counts, err := readFile(c.File, func(input io.Reader) (sieve.Counts, error) { return stream.Filter(input, terminal.Out) })
	if errors.Is(err, sieve.ErrNotLines) {
		return err
	}
	note("%s", counts)
	if err == nil && counts.Rejected > 0 {
		return errReported
	}
	return err
}

// latestExclusions returns a function that reads the exclusions anew whenever they have changed.
func (e *environment) latestExclusions(uses usage.Set) func() (*blocklist.List, error) {
	var list *blocklist.List
	var position feed.Position
	return func() (*blocklist.List, error) {
		if err := e.store.Exclusions.Ready(e.ctx); err != nil {
			return nil, err
		}
		latest, err := e.store.Exclusions.End(e.ctx)
		if err != nil {
			return nil, err
		}
		if list == nil || latest != position {
			position = latest
			list, err = e.store.Exclusions.Snapshot(e.ctx, position.Seq, uses)
		}
		return list, err
	}
}
