package steering

import (
	"strconv"

	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

// A status is a name, and so has no separators.
func status(code int) phrase.Arg { return phrase.Text("Status", strconv.Itoa(code)) }

func causeOf(cause frontier.Cause, code int) phrase.Phrase {
	switch cause {
	case frontier.CauseServer, frontier.CauseForbidden, frontier.CauseChallenge, frontier.CauseSignIn, frontier.CauseUnusable:
		return phrase.New(phrase.ID("trouble_"+string(cause)), status(code))
	case frontier.Cause(proof.Refused):
		return phrase.New("trouble_connection")
	default:
		return phrase.New(phrase.ID("cause_" + string(cause)))
	}
}

// TroubleOf says why a site is failing, and nothing about one that is not.
func TroubleOf(trouble frontier.Trouble, refusalsInARow int) []phrase.Phrase {
	if trouble.Cause == "" {
		return nil
	}
	sentences := []phrase.Phrase{phrase.New("trouble_since", moment(trouble.Since))}
	if trouble.File == "" && trouble.Cause.IsRefusal() && refusalsInARow > 1 {
		sentences = append(sentences, phrase.New("trouble_refusals", phrase.Number("Number", refusalsInARow)))
	}
	return append(sentences, BriefTrouble(trouble)...)
}

// BriefTrouble gives only the cause, to fit in a list of sites.
func BriefTrouble(trouble frontier.Trouble) []phrase.Phrase {
	switch {
	case trouble.Cause == "":
		return nil
	case trouble.File == "":
		return []phrase.Phrase{causeOf(trouble.Cause, trouble.Status)}
	}
	file := phrase.New(phrase.ID("trouble_file_" + string(trouble.File)))
	return []phrase.Phrase{file, causeOf(trouble.Cause, trouble.Status)}
}
