package main

import (
	"errors"

	"github.com/doorstep-bot/doorstep/cmd/doorstep/terminal"
	"github.com/doorstep-bot/doorstep/store"
)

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
		terminal.Println("copied; now set store.url to the new database")
	}
	return errors.Join(err, target.Close())
}
