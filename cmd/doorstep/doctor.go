package main

import "github.com/doorstep-bot/doorstep/cmd/doorstep/doctor"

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
