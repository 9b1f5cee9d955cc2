package statement

import (
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// The fields of an opt-out's receipt that hold refusals: all of them, and those of the site's opt-out record.
const (
	Refused      = "refused"
	RefusedInDNS = "refused by DNS record"
)

// Refusal is some uses that an opt-out's receipt names, and since when they were refused.
type Refusal struct {
	Uses  usage.Set
	Since time.Time
}

// RefusalsIn reads the refusals in one field of an opt-out's receipt. Other statements have none.
func RefusalsIn(text, field string) (refusals []Refusal) {
	for _, value := range Values(text, field) {
		words, moment, _ := strings.Cut(value, ", since ")
		uses, areKnown := usesIn(words)
		since, err := time.Parse(time.RFC3339, moment)
		if areKnown && err == nil {
			refusals = append(refusals, Refusal{Uses: uses, Since: since})
		}
	}
	return refusals
}

// FilteredFor reads the uses of a data set's receipt.
func FilteredFor(text string) (uses usage.Set, found bool) { return usesIn(Value(text, "use")) }

func usesIn(words string) (uses usage.Set, areKnown bool) {
	if words == usage.AllInWords {
		return usage.Everything, true
	}
	uses, err := usage.ParseSet(words)
	return uses, err == nil && words != ""
}
