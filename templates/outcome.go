package templates

import (
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/phrase"
	"github.com/doorstep-bot/doorstep/store"
)

// outcomeOf says what a case is doing to stored pages, from its exclusions and holds as they are now.
func outcomeOf(k *store.Case, now time.Time) (sentences []phrase.Phrase) {
	say := func(id phrase.ID, args ...phrase.Arg) { sentences = append(sentences, phrase.New(id, args...)) }
	inForce, lifted := len(k.InForce()) > 0, k.Lifted()
	if inForce && !k.Closed() {
		say("case_in_force")
	}
	if inForce && len(lifted) > 0 {
		say("case_partly_lifted")
	}
	switch {
	case !inForce && k.Deleted > 0 && !k.Deleting:
		say("case_was_deleted", phrase.Number("Pages", k.Deleted))
	case !inForce:
	case k.Hold && (k.Deleting || k.Deleted == 0):
		say("case_held")
	case k.Deleting && k.DeleteAt.After(now):
		say("case_deleting_from", phrase.Moment("Moment", k.DeleteAt))
	case k.Deleting:
		say("case_deleting")
	default:
		say("case_deleted", phrase.Count(k.Deleted))
	}
	if inForce && k.Spared && !k.Hold {
		say("case_spared")
	}
	if !inForce && k.Hold {
		say("case_held_alone")
	}
	if !inForce && len(lifted) > 0 {
		say(afterLifting(lifted))
	}
	return sentences
}

func afterLifting(lifted []store.Target) phrase.ID {
	if slices.ContainsFunc(lifted, func(target store.Target) bool { return target.Fetchable }) {
		return "case_lifted"
	}
	return "case_lifted_but_excluded"
}
