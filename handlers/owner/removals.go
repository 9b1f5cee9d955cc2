package owner

import (
	"errors"
	"net/url"
	"strconv"
	"time"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/templates"
)

func (s *server) objectToRemoval(x *web.Exchange, owner *templates.Owner) ownerChange {
	id, _ := strconv.ParseInt(x.Form.Values.Get("removal"), 10, 64) // 0 is no case's
	objection := web.Text(&x.Form, "objection", true, cases.MaxMessageLength)
	return ownerChange{
		outcome: url.Values{"objected": {strconv.FormatInt(id, 10)}},
		do: func() error {
			switch err := s.Store.Cases.Object(x.Ctx, id, owner.Subject, objection); {
			case errors.Is(err, store.ErrNotFound):
				x.Form.Refuse("", "problem_no_removal")
			case errors.Is(err, cases.ErrObjected):
				x.Form.Refuse("", "problem_objected")
			default:
				return err
			}
			return nil
		},
	}
}

func objectionOutcome(id string, owner *templates.Owner) []phrase.Phrase {
	for _, removal := range owner.Removals {
		if strconv.FormatInt(removal.Case, 10) == id && !removal.ObjectedAt.IsZero() {
			return []phrase.Phrase{templates.ObjectionState(removal)}
		}
	}
	return nil
}

type removalAnswer struct {
	ID         int64        `json:"id"`
	Reason     cases.Reason `json:"reason"`
	Since      time.Time    `json:"since"`
	Targets    []web.Target `json:"targets"`
	ObjectedAt time.Time    `json:"objected_at,omitzero"`
}

func removalAnswersOf(removals []cases.Removal) (answers []removalAnswer) {
	for _, removal := range removals {
		answer := removalAnswer{ID: removal.Case, Reason: removal.Reason, Since: removal.Since, ObjectedAt: removal.ObjectedAt}
		for _, rule := range removal.Rules {
			answer.Targets = append(answer.Targets, web.Target{
				Scope:    rule.Scope,
				Target:   rule.Target(),
				LiftedAt: removal.LiftedAt,
			})
		}
		answers = append(answers, answer)
	}
	return answers
}
