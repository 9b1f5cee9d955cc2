package locales

import (
	"sync"

	"golang.org/x/text/language"

	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
)

var english = sync.OnceValue(func() *Printer { return newPrinter(bundleOf(englishFiles()), language.English) })

// English writes a phrase in the built-in English, for the command line and the API.
func English(sentence phrase.Phrase) string { return english().Say(sentence) }
