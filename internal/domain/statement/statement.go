// Package statement writes, signs and checks what an operator attests to:
// readable text with an Ed25519 signature, as a signed note.
package statement

import (
	"strings"
	"time"
	"unicode"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
)

// Kind is a statement's first line, so that one kind cannot pass for another.
type Kind string

// The kinds of statement.
const (
	OptOut  Kind = "Doorstep receipt: opt-out or other exclusion"
	DataSet Kind = "Doorstep receipt: data set"
	History Kind = "Doorstep statement: site history"
)

// Text is a statement before it is signed: its kind, then mostly lines of "name: value".
type Text struct{ lines strings.Builder }

// Begin starts a statement with who makes it, and when.
func Begin(kind Kind, issuer policy.Policy, now time.Time) *Text {
	text := &Text{}
	text.Line(string(kind))
	text.Field("operator", issuer.Bot.Operator)
	text.Field("bot page", issuer.Server.PublicURL)
	text.Field("issued", Time(now))
	return text
}

// Line adds one line, whatever the text holds.
func (t *Text) Line(text string) {
	t.lines.WriteString(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			return ' '
		}
		return r
	}, text))
	t.lines.WriteByte('\n')
}

// Field adds a named value, unless it is empty.
func (t *Text) Field(name, value string) {
	if value != "" {
		t.Line(name + ": " + value)
	}
}

func (t *Text) String() string { return t.lines.String() }

// Time spells a moment as statements do.
func Time(at time.Time) string { return at.UTC().Format(time.RFC3339) }

// IsOfKind reports whether a statement's text is of a kind.
func IsOfKind(text string, kind Kind) bool { return strings.HasPrefix(text, string(kind)+"\n") }

// Values returns each value of a field, in order.
func Values(text, name string) (values []string) {
	for line := range strings.SplitSeq(text, "\n") {
		if value, found := strings.CutPrefix(line, name+": "); found {
			values = append(values, value)
		}
	}
	return values
}

// Value returns a field's first value, or "".
func Value(text, name string) string {
	if values := Values(text, name); len(values) > 0 {
		return values[0]
	}
	return ""
}
