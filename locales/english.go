package locales

import (
	"sync"

	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
)

var english = sync.OnceValue(func() *Printer {
	catalog, err := Load([]string{"en"}, nil)
	if err != nil {
		panic(err) // only embedded files are read, which the tests check
	}
	return catalog.Named("en")
})

// English writes a phrase in the built-in English, for the command line and the API.
func English(sentence phrase.Phrase) string { return english().Say(sentence) }
