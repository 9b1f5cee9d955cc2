package main

import (
	"cmp"
	"errors"
	"os"

	"github.com/doorstep-bot/doorstep/cmd/doorstep/terminal"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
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
	terminal.Printf("wrote %s; set bot.name, bot.operator, bot.contact and server.public_url in it\n", name)
	return nil
}
