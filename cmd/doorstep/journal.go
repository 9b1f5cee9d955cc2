package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/doorstep-bot/doorstep/internal/chores"
	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/store"
)

// No command acts on a store that lacks what backup.folder knows to be closed.

// isLost reports whether there are backups, and no store. A new one would call every site allowed.
func (e *environment) isLost() bool {
	if _, err := os.Stat(e.config.Store.URL); e.config.Backup.Folder == "" || err == nil {
		return false
	}
	_, noJournal := os.Stat(e.config.Backup.Journal())
	backups, _ := chores.Backups(e.config.Backup.Folder) // there are none in a folder that is missing
	return noJournal == nil || len(backups) > 0
}

// withWayOut says what to do about a folder of backups that do not belong to the store.
func (e *environment) withWayOut(fault error) error {
	return fmt.Errorf(`%w; if the store %s was lost, run "doorstep restore %s", and otherwise give it a backup.folder of its own`,
		fault, e.storePlace(), e.newestBackup())
}

// newestBackup is a name to fill in if there is none.
func (e *environment) newestBackup() string {
	backups, _ := chores.Backups(e.config.Backup.Folder) // the chore reports a folder that cannot be read
	if len(backups) == 0 {
		return filepath.Join(e.config.Backup.Folder, "BACKUP")
	}
	return backups[len(backups)-1].Path
}

// followJournal restores the records of a store that has been set back by hand. A copy in another place is left as it is.
func (e *environment) followJournal() error {
	if e.config.Backup.Folder == "" {
		return nil
	}
	journal := e.config.Backup.Journal()
	err := e.store.RequireHeirOf(e.ctx, journal)
	switch {
	case errors.Is(err, store.ErrBehind):
		note("the store has been set back, so its records are restored from the journal")
		if err := e.closeStore(); err != nil {
			return err
		}
		return e.restore(store.Restoration{Backup: e.config.Store.URL, Journal: journal, StayPaused: true, By: audit.By{Actor: "doorstep"}})
	case errors.Is(err, store.ErrUnrelated):
		return e.withWayOut(err)
	case err != nil && !errors.Is(err, store.ErrElsewhere):
		note("warning: could not read %v", err) // which must not keep the bot page down
	}
	return nil
}

// startJournal never lets a store take over the journal of another, or push out its backups.
func (e *environment) startJournal() error {
	if e.config.Backup.Folder == "" {
		return e.store.SetJournaled(e.ctx, false)
	}
	for _, path := range []string{e.config.Backup.Journal(), e.newestBackup()} {
		err := e.store.RequireHeirOf(e.ctx, path)
		if errors.Is(err, store.ErrUnrelated) || errors.Is(err, store.ErrElsewhere) {
			return e.withWayOut(err)
		}
	}
	return e.store.SetJournaled(e.ctx, true)
}
