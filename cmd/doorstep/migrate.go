package main

import (
	"github.com/doorstep-bot/doorstep/cmd/doorstep/terminal"
	"github.com/doorstep-bot/doorstep/store"
)

type migrateCommand struct{}

func (migrateCommand) Run(e *environment) error {
	if err := e.openWith(store.Options{MustExist: true}); err != nil {
		return err
	}
	terminal.Println("the store is up to date")
	return nil
}
