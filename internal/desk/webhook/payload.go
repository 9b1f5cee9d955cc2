package webhook

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/store"
)

type payload struct {
	ID      int64           `json:"id"`
	Event   store.Event     `json:"event"`
	At      time.Time       `json:"at"`
	URL     string          `json:"url"`
	Case    int64           `json:"case,omitempty"`
	Kind    store.CaseKind  `json:"kind,omitempty"`
	Urgent  bool            `json:"urgent,omitempty"`
	DueAt   time.Time       `json:"due_at,omitzero"`
	State   store.CaseState `json:"state,omitempty"`
	Cause   store.Action    `json:"cause,omitempty"`
	OptOuts int64           `json:"opt_outs,omitempty"`
	// Text and Content are the same in a line, under the names that Slack and Discord look for.
	Text    string `json:"text"`
	Content string `json:"content"`
}

func (s *Sender) describe(ctx context.Context, a store.Announcement) (payload, error) {
	p := payload{ID: a.ID, Event: a.Event, At: a.At, URL: s.consoleURL + "/"}
	var headline string
	switch a.Event {
	case store.OptOutBurst:
		p.OptOuts, headline = a.Number, fmt.Sprint(a.Number, " opt-outs within an hour")
	case store.OwnedOptOut:
		headline = "A site with a proven owner was opted out through the public form"
	default:
		k, err := s.store.Case(ctx, a.Number)
		if err != nil {
			return p, err
		}
		p.Case, p.Kind, p.Urgent, p.DueAt, p.URL = k.ID, k.Kind, k.Urgent, k.DueAt, fmt.Sprint(s.consoleURL, "/cases/", k.ID)
		headline = fmt.Sprintf(caseHeadline(a), caseName(k))
	}
	if a.Event == store.CaseDecided {
		p.State = store.CaseState(a.Detail)
	}
	if a.Event == store.CaseReopened {
		p.Cause = store.Action(a.Detail)
	}
	p.Text = headline + ": " + p.URL
	p.Content = p.Text
	return p, nil
}

func caseName(k *store.Case) string {
	if k.Urgent {
		return fmt.Sprintf("case %d (urgent %s)", k.ID, k.Kind)
	}
	return fmt.Sprintf("case %d (%s)", k.ID, k.Kind)
}

var reopenings = map[store.Action]string{
	store.ActionUndo:   "Undid the decision of %s",
	store.ActionReopen: "Reopened %s",
	store.ActionAppeal: "Appeal in %s",
	store.ActionObject: "A site's owner objects to %s",
}

// caseHeadline has a %s for the case.
func caseHeadline(a store.Announcement) string {
	switch a.Event {
	case store.CaseOverdue:
		return "Overdue %s"
	case store.CaseReplied:
		return "Reply in %s"
	case store.CaseDecided:
		return strings.ToUpper(a.Detail[:1]) + a.Detail[1:] + " %s"
	case store.CaseReopened:
		return reopenings[store.Action(a.Detail)]
	}
	return "New %s"
}
