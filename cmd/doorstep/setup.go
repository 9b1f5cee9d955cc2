package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/doorstep-bot/doorstep/cmd/doorstep/demo"
	"github.com/doorstep-bot/doorstep/cmd/doorstep/doctor"
	"github.com/doorstep-bot/doorstep/handlers/staff"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/store"
)

type initCommand struct{}

func (initCommand) Run(e *environment) error {
	name := cmp.Or(e.configFile, config.DefaultFile)
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(config.Template)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	fmt.Printf("wrote %s; set bot.name, bot.operator, bot.contact and server.public_url in it\n", name)
	return nil
}

type doctorCommand struct{}

func (doctorCommand) Run(e *environment) error {
	if err := e.loadConfig(); err != nil {
		doctor.ReportBadConfig()
		return err
	}
	if !doctor.Examine(e.ctx, e.config) {
		return errReported
	}
	return nil
}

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
	e.store, err = store.Open(e.ctx, e.config.Store.URL, nil)
	if err != nil {
		return err
	}
	password, err := sample.Fill(e.ctx, e.store)
	if err != nil {
		return err
	}
	return serveCommand{}.serve(e, func() error {
		fmt.Printf("\nBot page:  %s\nConsole:   %s\nName:      %s\nPassword:  %s\nCrawling:  %v, all on this machine\n\nCtrl-C ends the demo and deletes its store.\n",
			e.config.URL(), e.config.ConsoleURL()+staff.Prefix, demo.Account, password, demo.Sites)
		return nil
	})
}
