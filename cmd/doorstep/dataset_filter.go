package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/doorstep-bot/doorstep/cmd/doorstep/terminal"
	"github.com/doorstep-bot/doorstep/internal/data/dataset"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/internal/process"
)

type datasetFilterCommand struct {
	Paths []string `arg:"" name:"path" help:"Files or folders. They are never changed."`
	Out   string   `placeholder:"DIR" help:"The folder for the copies and the receipt."`
	Field string   `placeholder:"FIELD" help:"The field or column with the address, such as metadata.url (default: url)."`
	someUses
	DryRun  bool     `help:"Only count. Write and record nothing."`
	Skip    []string `sep:"none" placeholder:"PATTERN" help:"Pass over files and folders with such names, such as '*.md'."`
	Receipt string   `placeholder:"FILE" help:"Write the receipt here, not into the output folder."`
	naming
	Shard    dataset.Shard `placeholder:"I/N" help:"Take only the I-th of every N files, counting from 1."`
	List     string        `placeholder:"FILE" help:"Judge by a snapshot or an exported list. Needs no store."`
	Position *int64        `placeholder:"N" help:"Judge by the exclusions at this position of the change feed, not the latest."`
	Restart  bool          `help:"Do not resume an interrupted run at its position."`
}

// AfterApply is called by the parser, which would call neither of the two that are embedded.
func (c *datasetFilterCommand) AfterApply() error {
	if err := errors.Join(c.someUses.AfterApply(), c.naming.AfterApply()); err != nil {
		return err
	}
	switch {
	case c.Out == "" && !c.DryRun:
		return errors.New("--out is missing: name a folder for the filtered copies")
	case c.List != "" && c.name != "":
		return errors.New("--list uses no store, so it cannot record --name; give that to dataset record, with the receipt")
	case c.List != "" && c.Position != nil:
		return errors.New("--list has its own position, so leave --position out")
	case c.Whole && c.Shard.Of > 0:
		return errors.New("one shard cannot be --whole; give that to dataset record, with all receipts")
	}
	return nil
}

func (c datasetFilterCommand) Run(e *environment) error {
	plan, err := dataset.NewPlan(dataset.Job{
		Paths: c.Paths, Out: c.Out, ReceiptFile: c.Receipt,
		Field: c.Field, Skip: c.Skip, Shard: c.Shard, DryRun: c.DryRun,
	})
	if err != nil {
		return err
	}
	if err := e.loadConfig(); err != nil {
		return err
	}
	if err := e.checkOutputs(plan.Outputs(), append(plan.Inputs(), c.List)); err != nil {
		return err
	}
	if c.List == "" {
		if err := e.openExisting(); err != nil {
			return err
		}
	}
	workspace, err := plan.Open()
	if err != nil {
		return err
	}
	isFinished, err := c.filter(e, workspace)
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted; the same command goes on from the files that are finished")
	}
	return errors.Join(err, workspace.Close(isFinished))
}

// filter reports whether there is nothing left that another run could use.
func (c datasetFilterCommand) filter(e *environment, workspace *dataset.Workspace) (isFinished bool, err error) {
	exclusions, err := c.exclusions(e, workspace)
	if err != nil {
		return false, err
	}
	process.LimitForFiltering()
	advance, stop := terminal.BytesDone("filtering", workspace.Bytes())
	outcomes, err := workspace.Run(e.ctx, exclusions, advance)
	stop()
	if err != nil {
		return false, err
	}
	receipt := workspace.Receipt(c.name, exclusions.Basis, outcomes)
	tellOutcomes(workspace.Plan, receipt)
	if c.DryRun {
		note("this was a dry run: nothing was written or recorded")
	} else if err := c.conclude(e, workspace, receipt); err != nil {
		return false, err
	}
	terminal.Println(receipt.Total())
	if receipt.Failed() > 0 || receipt.Total().Rejected > 0 {
		return receipt.Failed() == 0, errReported
	}
	return true, nil
}

func (c datasetFilterCommand) exclusions(e *environment, workspace *dataset.Workspace) (exclusions dataset.Exclusions, err error) {
	if c.List == "" {
		position, err := c.position(e, workspace)
		if err != nil {
			return exclusions, err
		}
		return dataset.FromStore(e.ctx, e.store, position, c.uses)
	}
	var named *usage.Set
	if len(c.Use) > 0 {
		named = &c.uses
	}
	exclusions, err = readFile(c.List, func(input io.Reader) (dataset.Exclusions, error) {
		return dataset.ReadList(input, named)
	})
	if err == nil && exclusions.Position == dataset.NoPosition {
		note("note: this list has no position of the change feed, and an export as text lacks all but whole sites; dataset snapshot writes one that has both")
	}
	return exclusions, err
}

// position is that of an interrupted run, if there is one. Otherwise a busy store would never let it finish.
func (c datasetFilterCommand) position(e *environment, workspace *dataset.Workspace) (int64, error) {
	if c.Position != nil {
		return *c.Position, nil
	}
	if basis, found := workspace.Interrupted(); found && !c.Restart && basis.Uses == c.uses {
		if isOurs, err := e.hasBasis(basis); isOurs || err != nil {
			note("resuming the interrupted run, at its position %d; --restart would take the latest", basis.Position)
			return basis.Position, err
		}
	}
	return e.store.Exclusions.LastChange(e.ctx)
}

// conclude writes the receipt, and then puts the data set on record.
func (c datasetFilterCommand) conclude(e *environment, workspace *dataset.Workspace, receipt dataset.Receipt) error {
	content, err := c.spell(e, receipt)
	if err != nil {
		return err
	}
	movedTo, err := workspace.SaveReceipt(receipt, content)
	if err != nil {
		return err
	}
	if movedTo != "" {
		note("note: an earlier receipt is about other files, and is now %s", movedTo)
	}
	if c.List != "" {
		note("receipt, not signed without a store: %s", workspace.ReceiptPath())
		return nil
	}
	note("signed receipt: %s", workspace.ReceiptPath())
	if err := e.noteWhatIsLeft(receipt); err != nil || c.name == "" {
		return err
	}
	run := workspace.Filtering(receipt)
	if c.Whole {
		for _, name := range workspace.Leftovers(receipt) {
			note("%s is an older copy in the output folder, which this run did not renew; delete it, and run this again", terminal.Printable(name))
			run.Failed = append(run.Failed, workspace.Leftover(name))
		}
	}
	return c.record(e, run)
}

func (c datasetFilterCommand) spell(e *environment, receipt dataset.Receipt) ([]byte, error) {
	if c.List != "" {
		return receipt.Unsigned(time.Now()), nil
	}
	return e.signReceipt(receipt)
}

func (e *environment) noteWhatIsLeft(receipt dataset.Receipt) error {
	last, err := e.store.Exclusions.LastChange(e.ctx)
	if err != nil {
		return err
	}
	if last > receipt.Position {
		note("note: this run judged by position %d. Later changes to the exclusions, which another run would apply: %d",
			receipt.Position, last-receipt.Position)
	}
	hasHolds, err := e.store.Exclusions.HasHolds(e.ctx)
	if hasHolds && receipt.Total().Removed > 0 {
		note("note: a legal hold is in force, and its pages are left out like any others. Check before you delete the originals")
	}
	return err
}

func tellOutcomes(plan *dataset.Plan, receipt dataset.Receipt) {
	resumed := 0
	for _, file := range receipt.Files {
		tellOutcome(file)
		if file.Resumed {
			resumed++
		}
	}
	noteCount("note: files that an earlier run had finished", resumed)
	if passed := plan.PassedOver; len(passed) > 0 {
		note("note: hidden files, receipts or --skip matches that were not copied: %d, such as %s",
			len(passed), terminal.Printable(passed[0]))
	}
	if failed := receipt.Failed(); failed > 0 {
		note("files that were not filtered: %d of %d. If one is no data, --skip passes over it", failed, len(receipt.Files))
	}
}

func tellOutcome(file dataset.Outcome) {
	say := func(text string) { note("%s", terminal.Printable(file.Source+": "+text)) }
	if file.Err != nil {
		say("not filtered: " + file.Err.Error())
		if file.HasOlderCopy {
			say("an older copy is still in the output folder, and may hold what is excluded now")
		}
		return
	}
	terminal.Printf("%s: %s\n", terminal.Printable(file.Name), file.Counts)
	for _, rejection := range file.Rejections {
		say("left out " + rejection)
	}
	if more := file.Rejected - int64(len(file.Rejections)); more > 0 {
		say(fmt.Sprintf("and %d more that could not be judged", more))
	}
	for _, text := range file.Notes {
		say(text)
	}
}
