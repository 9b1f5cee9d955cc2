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
	// Ticked counts the single pages that were excluded together, in place of Rule.
	Ticked int
	corpus.Effect
	// IsCounted is false where the owner is told nothing of stored pages.
	IsCounted bool
}

func (e Excluding) paragraphs(v View) []string {
	paragraphs := []string{e.whatIsExcluded(v)}
	hasPages := e.IsCounted && e.Stored+e.Deleted+e.Erasing > 0
	if v.Policy.IsBuiltIn() || hasPages {
		paragraphs = append(paragraphs, e.fateOfPages(v)...)
	}
	if !v.Policy.IsBuiltIn() {
		paragraphs = append(paragraphs, v.T("case_outside"))
	} else if v.Policy.HasSeveral() {
		paragraphs = append(paragraphs, v.T("case_other_bots", v.BotName()))
	}
	return paragraphs
}

func (e Excluding) whatIsExcluded(v View) string {
	if e.Ticked > 0 {
		return v.T("stored_excluded", phrase.Number("Number", e.Ticked)) + " " + notFetchedAgain(v)
	}
	return v.T("owner_excluded", phrase.Text("Target", e.Rule.Readable()))
}

// notFetchedAgain is empty where the crawler is a separate program, which only gets the exclusions.
func notFetchedAgain(v View) string {
	if !v.Policy.IsBuiltIn() {
		return ""
	}
	return v.T("stored_not_fetched", v.BotName())
}

func (e Excluding) fateOfPages(v View) (paragraphs []string) {
	if e.IsCounted {
		paragraphs = Spell(e.counts(v.Now), v.Say)
	}
	paragraphs = append(paragraphs, e.fateOfUncounted(v))
	if v.LeavesTraces && e.Hides {
		paragraphs = append(paragraphs, v.T("deleted_traces"))
	}
	return paragraphs
}

// fateOfUncounted ends in the same reservation whether or not there is a legal hold.
func (e Excluding) fateOfUncounted(v View) string {
	which := v.T("owner_pages_uncounted")
	if e.IsCounted {
		which = v.T("owner_pages_left_out")
	}
	switch {
	case !e.Hides:
		return which
	case e.DeleteAt.After(v.Now):
		return which + " " + v.T("owner_uncounted_due", phrase.Moment("Moment", e.DeleteAt))
	}
	return which + " " + v.T("owner_uncounted_deleted")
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
