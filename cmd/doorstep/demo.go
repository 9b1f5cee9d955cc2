package main

import (
	"errors"

	"github.com/doorstep-bot/doorstep/cmd/doorstep/demo"
	"github.com/doorstep-bot/doorstep/cmd/doorstep/terminal"
	"github.com/doorstep-bot/doorstep/handlers/staff"
	"github.com/doorstep-bot/doorstep/store"
)

type demoCommand struct{}

func (demoCommand) Run(e *environment) (err error) {
	if err := e.loadConfig(); err != nil {
		return err
	}
	sample, err := demo.Start(e.ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.closeStore(), sample.Close()) }()
	e.config = sample.Config(e.config)
	e.store, err = store.Open(e.ctx, e.config.Store.URL, store.Options{})
	if err != nil {
		return err
	}
	password, err := sample.Fill(e.ctx, e.store)
	if err != nil {
		return err
	}
	return serveCommand{}.serve(e, func() error {
		terminal.Printf("\nBot page:  %s\nConsole:   %s\nName:      %s\nPassword:  %s\nCrawling:  %v, all on this machine\n\nCtrl-C ends the demo and deletes its store.\n",
			e.config.URL(), e.config.ConsoleURL()+staff.Prefix, demo.Account, password, demo.Sites)
		return nil
	})
}
