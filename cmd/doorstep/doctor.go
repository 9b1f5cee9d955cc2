package main

import (
	"fmt"

	"github.com/doorstep-bot/doorstep/cmd/doorstep/doctor"
)

type doctorCommand struct{}

func (doctorCommand) Run(e *environment) (outcome error) {
	if err := e.loadConfig(); err != nil {
		fmt.Println(doctor.Finding{Level: doctor.Problem, Text: "the configuration does not load", Fix: `correct the key named below; "doorstep init" writes an example`})
		return err
	}
	for _, finding := range doctor.Examine(e.ctx, e.config) {
		if fmt.Println(finding); finding.Level == doctor.Problem {
			outcome = errReported
		}
	}
	return outcome
}
