package main

import (
	"path/filepath"
	"time"

	"github.com/doorstep-bot/doorstep/cmd/doorstep/terminal"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/store"
)

type restoreCommand struct {
	Backup string `arg:"" help:"A file that backup or serve has written."`
	audited
}

func (c restoreCommand) Run(e *environment) error {
	if err := e.loadConfig(); err != nil {
		return err
	}
	// The configuration may have been lost with the store, or the folder brought from elsewhere.
	beside := config.Backup{Folder: filepath.Dir(c.Backup)}
	r := store.Restoration{Backup: c.Backup, Journal: e.config.Backup.Journal(), FoundJournal: beside.Journal(), By: c.by()}
	r.HasNoBackup = e.isLost() && e.newestBackup() == r.Journal
	if err := e.restore(r); err != nil {
		return err
	}
	if err := e.openExisting(); err != nil {
		return err
	}
	terminal.Println("restored the store", e.storePlace()+`; start "doorstep serve", and staff sign in again`)
	return nil
}

func (e *environment) restore(r store.Restoration) error {
	r.Store, r.Clock = e.config.Store.URL, time.Now
	restored, err := store.Restore(e.ctx, r)
	if err != nil {
		return err
	}
	describeRestored(restored)
	return nil
}

func describeRestored(r store.Restored) {
	for _, fault := range r.Unread {
		note("warning: could not read %v", fault)
	}
	lastRecord := terminal.Moment(r.LastRecord)
	note("pages, seeds and the queue are as they were in the backup")
	switch {
	case r.RecordsFrom == "":
		note("warning: no later store or journal was found, so all that was done after %s is missing", lastRecord)
	case r.IsFromJournal:
		note("exclusions, holds, cases, accounts and keys are those of %s, up to %s", r.RecordsFrom, lastRecord)
		note("note: the journal keeps no messages, so cases lack those written since the backup")
	default:
		note("exclusions, holds, cases, accounts and keys are those of the replaced store")
	}
	for _, name := range r.Merged {
		note("warning: %s went on in another way; only its exclusions, holds, revoked tokens and disabled accounts were added", name)
	}
	if r.OldStore != "" {
		note("the replaced store is now %s; nothing is erased from it, so delete it once you are content", r.OldStore)
	}
}
