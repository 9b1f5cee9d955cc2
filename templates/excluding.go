package templates

import (
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// Excluding is what has come of an owner's exclusion.
type Excluding struct {
	Rule site.Rule
	corpus.Effect
	// IsCounted is false where the owner is told nothing of stored pages.
	IsCounted bool
}

func (e Excluding) sentences(v View) []phrase.Phrase {
	sentences := []phrase.Phrase{phrase.New("owner_excluded", phrase.Text("Target", e.Rule.Readable()))}
	hasPages := e.IsCounted && e.Stored+e.Deleted+e.Erasing > 0
	if v.Policy.IsBuiltIn() || hasPages {
		sentences = append(sentences, e.fateOfPages(v)...)
	}
	if !v.Policy.IsBuiltIn() {
		sentences = append(sentences, phrase.New("case_outside"))
	} else if v.Policy.HasSeveral() {
		sentences = append(sentences, phrase.New("case_other_bots", v.BotName()))
	}
	return sentences
}

// fateOfPages ends in the same reservation whether or not there is a legal hold.
func (e Excluding) fateOfPages(v View) (sentences []phrase.Phrase) {
	if e.IsCounted {
		sentences = append(e.counts(v.Now), phrase.New("owner_pages_left_out"))
	} else {
		sentences = []phrase.Phrase{phrase.New("owner_pages_uncounted")}
	}
	switch {
	case !e.Hides:
	case e.DeleteAt.After(v.Now):
		sentences = append(sentences, phrase.New("owner_uncounted_due", phrase.Moment("Moment", e.DeleteAt)))
	default:
		sentences = append(sentences, phrase.New("owner_uncounted_deleted"))
	}
	if v.LeavesTraces && e.Hides {
		sentences = append(sentences, phrase.New("deleted_traces"))
	}
	return sentences
}

func (e Excluding) counts(now time.Time) (sentences []phrase.Phrase) {
	stored := phrase.Number("Pages", e.Stored)
	if e.Deleted > 0 {
		sentences = append(sentences, phrase.New("owner_pages_deleted", phrase.Number("Pages", e.Deleted)))
	}
	switch {
	case e.IsDeleting(now):
		sentences = append(sentences, phrase.New("owner_pages_deleting", phrase.Number("Pages", e.Stored+e.Erasing)))
	case e.Stored == 0 && e.Deleted > 0:
	case e.Stored == 0:
		sentences = append(sentences, phrase.New("owner_pages_zero"))
	case !e.Hides:
		sentences = append(sentences, phrase.New("owner_pages_kept", stored))
	case e.DeleteAt.IsZero():
		sentences = append(sentences, phrase.New("owner_pages_hidden", stored))
	default:
		sentences = append(sentences, phrase.New("owner_pages_due", stored, phrase.Moment("Moment", e.DeleteAt)))
	}
	return sentences
}
