package export

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/reports"
)

type event struct {
	At     time.Time            `json:"at"`
	Event  audit.Action         `json:"event"`
	Case   int64                `json:"case,omitempty"`
	Kind   cases.Kind           `json:"kind,omitempty"`
	Scope  site.Scope           `json:"scope,omitempty"`
	Target string               `json:"target,omitempty"`
	Source exclusion.Source     `json:"source,omitempty"`
	Uses   []usage.Use          `json:"uses,omitempty"`
	Pages  int                  `json:"pages,omitempty"`
	Ending exclusion.HoldEnding `json:"ending,omitempty"`
	Detail string               `json:"detail,omitempty"`
	By     string               `json:"by,omitempty"`
	Reason string               `json:"reason,omitempty"`
}

// endings says what became of the pages, which the events' names leave unclear.
var endings = map[audit.Action]exclusion.HoldEnding{audit.EndHoldByDeleting: exclusion.EndByDeleting, audit.EndHoldByRestoring: exclusion.EndByRestoring}

// WriteTimelineJSON writes a line of JSON for each event.
func WriteTimelineJSON(w io.Writer, entries []reports.TimelineEntry) error {
	out := bufio.NewWriter(w)
	encoder := json.NewEncoder(out)
	for _, e := range entries {
		line := event{
			e.At, e.Event, e.Case, e.Kind, e.Rule.Scope, e.Rule.Target(), e.Source, e.Uses.Limited(),
			e.Pages, endings[e.Event], e.Detail, e.Actor, e.Reason,
		}
		if err := encoder.Encode(line); err != nil {
			return err
		}
	}
	return out.Flush()
}

// WriteTimeline writes a line of text for each event. A reason is quoted, so that it cannot pass for another line.
func WriteTimeline(w io.Writer, entries []reports.TimelineEntry) error {
	out := bufio.NewWriter(w)
	for _, e := range entries {
		var parts []string
		mention := func(applies bool, format string, values ...any) {
			if applies {
				parts = append(parts, fmt.Sprintf(format, values...))
			}
		}
		mention(e.Case != 0, "case %d", e.Case)
		mention(e.Kind != "", "%s", e.Kind)
		mention(e.Source != "", "%s (source: %s)", exclusion.Describe(e.Rule, e.Uses), e.Source)
		mention(e.Pages != 0, "pages: %d", e.Pages)
		mention(endings[e.Event] != "", "ending: %s", endings[e.Event])
		mention(e.Detail != "", "%s", e.Detail)
		mention(e.Actor != "", "by %s", e.Actor)
		mention(e.Reason != "", "%q", e.Reason)
		fmt.Fprintf(out, "%s  %-13s  %s\n", e.At.Format(time.RFC3339), e.Event, strings.Join(parts, ", "))
	}
	return out.Flush()
}
