package staff

import (
	"errors"

	"github.com/doorstep-bot/doorstep/internal/desk"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/templates"
)

// A case that is decided has changed too, and the first says more.
var caseConflicts = []struct {
	cause   error
	message phrase.ID
}{
	{cases.ErrClosed, "problem_decided"},
	{cases.ErrChanged, "problem_changed"},
	{cases.ErrUndecided, "problem_changed"},
	{cases.ErrNotSpam, "problem_changed"},
	{cases.ErrTextErased, "problem_note_erased"},
	{cases.ErrReassigned, "problem_reassigned"},
	{cases.ErrUndoOver, "problem_undo_over"},
	{cases.ErrNoTargets, "problem_no_targets"},
	{cases.ErrTooManyTargets, "problem_many_targets"},
}

// caseConflict returns the message for an error that comes from the state of a case.
func caseConflict(err error) phrase.ID {
	for _, conflict := range caseConflicts {
		if errors.Is(err, conflict.cause) {
			return conflict.message
		}
	}
	return ""
}

var caseMistakes = []struct {
	cause   error
	field   string
	message phrase.Phrase
}{
	{desk.ErrNoMessage, "message", phrase.New("problem_required")},
	{desk.ErrLongMessage, "message", phrase.New("problem_text_too_long", phrase.Count(cases.MaxMessageLength))},
	{desk.ErrNoProof, "proof", phrase.New("problem_required")},
	{desk.ErrLongProof, "proof", phrase.New("problem_text_too_long", phrase.Count(desk.MaxReasonLength))},
	{desk.ErrLimitsUnused, "delay", phrase.New("problem_limits_unused")},
	// No page sends these.
	{desk.ErrUsesUnused, "", phrase.New("bad_request_title")},
	{desk.ErrHoldUnused, "", phrase.New("bad_request_title")},
}

// refuseOnCase shows the case again, with the form's own faults and whatever the desk has against it.
func (s *server) refuseOnCase(x *exchange, err error) error {
	if message := caseConflict(err); message != "" {
		x.form.Faults = nil // they were found in a form for the case as it no longer is
		x.conflict(message, phrase.Number("Most", cases.MaxTargets))
		return s.showCase(x)
	}
	isMistake := false
	for _, mistake := range caseMistakes {
		if errors.Is(err, mistake.cause) {
			isMistake = true
			x.form.Faults = append(x.form.Faults, templates.Fault{Field: mistake.field, Message: mistake.message})
		}
	}
	if err != nil && !isMistake {
		return err
	}
	return s.showCase(x)
}
