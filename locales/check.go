package locales

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nicksnyder/go-i18n/v2/i18n"

	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
)

var placeholder = regexp.MustCompile(`\{\{\.(\w+)\}\}`)

func placeholders(text string) []string {
	names := placeholder.FindAllString(text, -1)
	slices.Sort(names)
	return slices.Compact(names)
}

// checkAgainst makes sure that a message carries the same values as its English
// source, so that no wording can drop a limit from a promise.
func checkAgainst(source, m *i18n.Message) error {
	const count = "{{." + phrase.CountName + "}}"
	want := placeholders(source.Other)
	forms := map[string]string{"zero": m.Zero, "one": m.One, "two": m.Two, "few": m.Few, "many": m.Many, "other": m.Other}
	for form, text := range forms {
		if text == "" && form != "other" {
			continue
		}
		got := placeholders(text)
		// Forms that stand for one number may spell it out.
		isOneNumber := form == "zero" || form == "one" || form == "two"
		if isOneNumber && slices.Contains(want, count) {
			got = placeholders(text + count)
		}
		hasOtherCode := strings.Contains(placeholder.ReplaceAllString(text, ""), "{{")
		if strings.TrimSpace(text) == "" || !slices.Equal(got, want) || hasOtherCode {
			return fmt.Errorf("the form %q must be text with exactly the placeholders %v", form, want)
		}
	}
	return nil
}
