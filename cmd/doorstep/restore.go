package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/cmd/doorstep/terminal"
	"github.com/doorstep-bot/doorstep/internal/chores"
	"github.com/doorstep-bot/doorstep/internal/domain/audit"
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
	journals := []string{realPath(beside.Journal())}
	if e.config.Backup.Folder != "" {
		journals = slices.Compact([]string{realPath(e.config.Backup.Journal()), journals[0]})
	}
	if err := e.restore(store.Restoration{Backup: c.Backup, Journals: journals, By: c.by()}); err != nil {
		return err
	}
	terminal.Println("restored", c.Backup, "to the store", e.storePlace())
	return e.store.SetJournaled(e.ctx, e.config.Backup.Folder != "")
}

// restore leaves the new store open.
func (e *environment) restore(r store.Restoration) error {
	r.Store, r.Clock = e.config.Store.URL, time.Now
	restored, err := store.Restore(e.ctx, r)
	if err != nil {
		return err
	}
	describeRestored(restored)
	return e.openExisting()
}

func describeRestored(r store.Restored) {
	for _, fault := range r.Unread {
		note("warning: could not read %v", fault)
	}
	if r.RecordsFrom != "" {
		note("exclusions, holds, cases, accounts and keys are those of %s, whose last entry is from %s", r.RecordsFrom, terminal.Moment(r.LastRecord))
	} else {
		note("warning: no later store or journal was found, so all that was done after %s is missing", terminal.Moment(r.LastRecord))
	}
	if r.LacksMessages {
		note("note: the journal keeps no messages, so cases lack those written since the backup")
	}
	for _, name := range r.Merged {
		note("warning: %s went on in another way; its exclusions and revocations were added, but not its cases or lifts", name)
	}
	if r.OldStore != "" {
		note("the replaced store is now %s; nothing is erased from it, so delete it once you are content", r.OldStore)
	}
}

// startJournal never lets a store write over a journal, or push out backups, that know more than it does.
func (e *environment) startJournal() error {
	backup := e.config.Backup
	if backup.Folder == "" {
		return e.store.SetJournaled(e.ctx, false)
	}
	if err := os.MkdirAll(backup.Folder, 0o700); err != nil {
		return usageErrorf("backup.folder: %w", err)
	}
	switch {
	case e.standingTo(backup.Journal()) == store.LacksSome:
		note("the store lacks records that the journal has, so it is restored from itself and the journal")
		if err := e.restoreFromJournal(); err != nil {
			return err
		}
	case e.standingTo(backup.Journal()) == store.Unrelated, e.standingTo(newestBackup(backup.Folder)) == store.Unrelated:
		return fmt.Errorf(`backup.folder has the backups of another store than the one %s; if that was lost, run "doorstep restore %s", `+
			"and otherwise give this one a folder of its own", e.storePlace(), newestBackup(backup.Folder))
	}
	return e.store.SetJournaled(e.ctx, true)
}

// standingTo does not let a damaged backup keep the bot page down.
func (e *environment) standingTo(path string) store.Standing {
	standing, err := e.store.StandingTo(e.ctx, path)
	if err != nil {
		e.log.Warn("a file in backup.folder cannot be read", "file", path, "error", err)
	}
	return standing
}

func (e *environment) restoreFromJournal() error {
	if err := e.store.Close(); err != nil {
		return err
	}
	e.store = nil
	journals := []string{e.config.Backup.Journal()}
	return e.restore(store.Restoration{Backup: e.config.Store.URL, Journals: journals, StayPaused: true, By: audit.By{Actor: "serve"}})
}

// newestBackup is a name to fill in if there is none.
func newestBackup(folder string) string {
	backups, _ := chores.Backups(folder) // the chore reports a folder that cannot be read
	if len(backups) == 0 {
		return filepath.Join(folder, "BACKUP")
	}
	return backups[len(backups)-1].Path
}
