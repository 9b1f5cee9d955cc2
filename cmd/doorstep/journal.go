package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/doorstep-bot/doorstep/internal/chores"
	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/store"
)

// No command acts on a store that lacks what backup.folder knows to be closed.

// isLost reports whether there are backups, and no store. A new one would call every site allowed.
func (e *environment) isLost() bool {
	return e.config.Backup.Folder != "" && !exists(e.config.Store.URL) && exists(e.newestBackup())
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// newestBackup is the journal if there is no other.
func (e *environment) newestBackup() string {
	backups, _ := chores.Backups(e.config.Backup.Folder) // the chore reports a folder that cannot be read
	if len(backups) == 0 {
		return e.config.Backup.Journal()
	}
	return backups[len(backups)-1].Path
}

// withWayOut says what to do about a folder of backups that do not belong to the store.
func (e *environment) withWayOut(fault error) error {
	if errors.Is(fault, store.ErrElsewhere) {
		return fmt.Errorf("%w; if the store %s is to take its place, move that one away, and otherwise give each a backup.folder of its own",
			fault, e.storePlace())
	}
	return fmt.Errorf(`%w; if the store %s was lost, run "doorstep restore %s", and to start afresh give it an empty backup.folder`,
		fault, e.storePlace(), e.newestBackup())
}

// Processes that start together each find the store set back, and must let one of them restore it.
const attemptsToCatchUp = 20

// openInStep opens the store, and first restores its records if it has been set back by hand.
func (e *environment) openInStep(options store.Options) error {
	for attempt := 1; ; attempt++ {
		if err := e.openStore(options); err != nil || options.IfOlder == store.KeepFormat {
			return err
		}
		err := e.followJournal()
		if !errors.Is(err, store.ErrBehind) {
			return err
		}
		if err := e.closeStore(); err != nil {
			return err
		}
		journal := e.config.Backup.Journal()
		err = e.restore(store.Restoration{Backup: e.config.Store.URL, Journal: journal, StayPaused: true, By: audit.By{Actor: "doorstep"}})
		if err != nil && !errors.Is(err, store.ErrInUse) || attempt == attemptsToCatchUp {
			return fmt.Errorf("the store has been set back, and must be restored from its journal: %w", cmp.Or(err, store.ErrBehind))
		}
		time.Sleep(rand.N(200 * time.Millisecond))
	}
}

// followJournal leaves a copy in another place as it is. Only serve lets a store take a journal over.
func (e *environment) followJournal() error {
	if e.config.Backup.Folder == "" {
		return nil
	}
	isOwn, err := e.store.RequireHeirOf(e.ctx, e.config.Backup.Journal())
	switch {
	case errors.Is(err, store.ErrBehind):
		return err
	case errors.Is(err, store.ErrUnrelated):
		return e.withWayOut(err)
	case isOwn:
		return e.store.SetJournaled(e.ctx, true)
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
		_, err := e.store.RequireHeirOf(e.ctx, path)
		if errors.Is(err, store.ErrUnrelated) || errors.Is(err, store.ErrElsewhere) {
			return e.withWayOut(err)
		}
	}
	return e.store.SetJournaled(e.ctx, true)
}
