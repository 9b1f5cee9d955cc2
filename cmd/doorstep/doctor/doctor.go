// Package doctor checks an installation and says how to put it right.
package doctor

import (
	"context"

	"github.com/doorstep-bot/doorstep/cmd/doorstep/terminal"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
)

type examination struct {
	ctx        context.Context
	config     config.Config
	hasProblem bool
}

// Examine checks a configuration that has loaded, its store, its public URL and its keys, and prints what it finds.
// Warnings alone leave an installation sound.
func Examine(ctx context.Context, settings config.Config) (isSound bool) {
	e := &examination{ctx: ctx, config: settings}
	e.checkConfig()
	e.checkTheme()
	st := e.openStore()
	if st != nil {
		defer st.Close()
		e.checkStore(st)
		e.checkClock(st)
		e.checkFindings(st)
		e.checkCertificate(st)
	}
	e.checkPublicURL()
	e.checkRecords()
	if st != nil {
		e.checkKeys(st)
		e.checkProxy(st)
	}
	return !e.hasProblem
}

// ReportBadConfig stands in for Examine if the configuration does not load.
func ReportBadConfig() {
	report("PROBLEM", "the configuration does not load", "see the error below")
}

func report(level, text, fix string) {
	terminal.Printf("%-8s %s\n%-8s fix: %s\n", level, text, "", fix)
}

func pass(text string) { terminal.Printf("%-8s %s\n", "ok", text) }

func warn(text, fix string) { report("warning", text, fix) }

func warnIf(wrong bool, text, fix string) {
	if wrong {
		warn(text, fix)
	}
}

func (e *examination) problem(text, fix string) {
	e.hasProblem = true
	report("PROBLEM", text, fix)
}
