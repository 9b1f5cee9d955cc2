// Package doctor checks an installation and says how to put it right.
package doctor

import (
	"context"
	"fmt"

	"github.com/doorstep-bot/doorstep/internal/domain/config"
)

// Level is how bad a finding is.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Problem Level = "PROBLEM"
)

// Finding is the result of one check.
type Finding struct {
	Level     Level
	Text, Fix string
}

func (f Finding) String() string {
	if f.Level == OK {
		return fmt.Sprintf("%-8s %s", f.Level, f.Text)
	}
	return fmt.Sprintf("%-8s %s\n%-8s fix: %s", f.Level, f.Text, "", f.Fix)
}

type examination struct {
	ctx      context.Context
	config   config.Config
	findings []Finding
}

func (e *examination) pass(text string) {
	e.findings = append(e.findings, Finding{Level: OK, Text: text})
}

func (e *examination) warn(text, fix string) {
	e.findings = append(e.findings, Finding{Level: Warning, Text: text, Fix: fix})
}

func (e *examination) warnIf(wrong bool, text, fix string) {
	if wrong {
		e.warn(text, fix)
	}
}

func (e *examination) problem(text, fix string) {
	e.findings = append(e.findings, Finding{Level: Problem, Text: text, Fix: fix})
}

// Examine checks a configuration that has loaded, its store, its public URL and its keys.
func Examine(ctx context.Context, settings config.Config) []Finding {
	e := &examination{ctx: ctx, config: settings}
	e.checkConfig()
	e.checkTheme()
	st := e.openStore()
	if st != nil {
		defer st.Close()
		e.checkStore(st)
	}
	e.checkPublicURL()
	if st != nil {
		e.checkKeys(st)
		e.checkProxy(st)
	}
	return e.findings
}
