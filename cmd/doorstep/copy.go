package main

import (
	"errors"
	"fmt"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/store"
)

type backupCommand struct {
	File string `arg:"" help:"A new file, usable as store.url."`
	audited
}

func (c backupCommand) Run(e *environment) error {
	if err := e.openWith(store.Options{MustExist: true, IfOlder: store.KeepFormat}); err != nil {
		return err
	}
	if err := e.store.Backup(e.ctx, c.File); err != nil {
		return err
	}
	fmt.Println("wrote", c.File)
	return e.store.Logbook.Audit(e.ctx, c.by(), audit.Backup, c.File)
}

type copyCommand struct {
	To string `arg:"" name:"postgres-url" help:"An empty PostgreSQL database."`
}

func (c copyCommand) Run(e *environment) error {
	if !store.IsPostgres(c.To) {
		return usageErrorf("the destination must be a postgres:// address")
	}
	if err := e.openExisting(); err != nil {
		return err
	}
	target, err := store.Open(e.ctx, c.To, store.Options{IfOlder: store.Refuse})
	if err != nil {
		return err
	}
	err = e.store.CopyTo(e.ctx, target, func(table string, rows int64) { note("%s: %d rows", table, rows) })
	if err == nil {
		fmt.Println("copied; now set store.url to the new database")
	}
	return errors.Join(err, target.Close())
}
