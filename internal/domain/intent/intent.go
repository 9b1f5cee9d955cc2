// Package intent works out what a person means by the addresses they typed,
// and where that is unclear, what to offer them.
package intent

import (
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// Doubt is the reason to ask about an entry.
type Doubt string

// The doubts.
const (
	NoDoubt Doubt = ""
	Path    Doubt = "path"   // the address is inside a site
	Route   Doubt = "route"  // what follows # names a page that no server sees
	Typo    Doubt = "typo"   // the name looks mistyped
	Pieces  Doubt = "pieces" // one name may have been split in two
	Ending  Doubt = "ending" // a shared ending that also has a site of its own
	Bucket  Doubt = "bucket" // a folder on a public suffix

	Wrapped  Doubt = "wrapped"   // the address has another inside it
	Account  Doubt = "account"   // @anna@host stands for a page on that host
	Broken   Doubt = "broken"    // a space, a comma or a line break may lie within the address
	FileName Doubt = "file_name" // the name of a file would be read as a site

	CutShort    Doubt = "cut_short"   // an ellipsis stands for some of the address
	Punctuation Doubt = "punctuation" // its last mark may be a sentence's
	Misspelt    Doubt = "misspelt"    // a Typo, by someone who may own no site
	Fragment    Doubt = "fragment"    // a Route, of which only the page can be removed
)

// Choice is one thing that an entry may mean.
type Choice struct {
	Rules []site.Rule
	// AsTyped marks the choice that turns a correction down.
	AsTyped bool
	// Wider marks a whole site where the address names a part of it.
	Wider bool
}

// IsWhole reports whether the choice stops whole sites only.
func (c Choice) IsWhole() bool {
	return !slices.ContainsFunc(c.Rules, func(rule site.Rule) bool { return rule.Path != "" })
}

// Entry is one address as typed. It has an error, or one choice and no doubt,
// or a doubt and its choices, the likeliest first.
type Entry struct {
	Typed   string
	Err     error
	Doubt   Doubt
	Choices []Choice
}

// Read divides a field into entries. A scope of site or prefix settles what
// an address with a path means; with any other, that is a doubt.
func Read(field string, scope site.Scope) []Entry {
	if prose := ProseIn(field); prose != "" {
		return []Entry{{Typed: prose, Err: site.Prose}}
	}
	lines, err := linesOf(field, site.MaxPerSubmission)
	if err != nil {
		return []Entry{{Err: err}}
	}
	var entries []Entry
	for _, typed := range lines {
		entries = append(entries, typed.read(scope)...)
	}
	return entries
}

// ProseIn returns a field's first line that is a log line or a sentence, and not
// a list of addresses with a slip in it.
func ProseIn(field string) string {
	lines, _ := linesOf(field, site.MaxPerSubmission) // a long log has too many words, and is prose all the same
	for _, typed := range lines {
		if isProse(typed.words) {
			return strings.TrimSpace(typed.text)
		}
	}
	return ""
}

func isProse(words []string) bool {
	const leastStrayWords = 3
	stray := 0
	for _, word := range words {
		_, err := site.ParseAnyPage(word)
		if err == nil {
			continue
		}
		if problem := site.ProblemOf(err); problem == site.NotASite || problem == site.BadScheme || !strings.Contains(word, ".") {
			stray++
		}
	}
	return stray >= leastStrayWords && 2*stray >= len(words)
}

func (l line) read(scope site.Scope) (entries []Entry) {
	for start := 0; start < len(l.words); {
		entry, used := readPieces(l, start, scope)
		if used == 0 {
			entry, used = readWritten(writtenOf(l.words[start]), scope), 1
		}
		entries = append(entries, entry)
		start += used
	}
	return entries
}

// readWritten offers all choices of the likeliest reading, and the narrowest of each other one.
func readWritten(written Written, scope site.Scope) Entry {
	if written.Doubt == NoDoubt {
		return readAddress(written.Typed, scope)
	}
	likeliest, err := parseAddress(written.Readings[0])
	if err != nil {
		return Entry{Typed: written.Typed, Err: err}
	}
	entry := Entry{Typed: written.Typed, Doubt: written.Doubt, Choices: likeliest.choices(scope)}
	for _, reading := range written.Readings[1:] {
		if rules := sectionsIn(reading); len(rules) > 0 {
			entry.Choices = appendNew(entry.Choices, Choice{Rules: rules, AsTyped: reading == written.Typed})
		}
	}
	return entry
}

// sectionsIn returns nothing unless each address of a reading is a section.
func sectionsIn(reading string) (rules []site.Rule) {
	for typed := range strings.FieldsSeq(reading) {
		rule, err := Section(typed)
		if err != nil {
			return nil
		}
		rules = append(rules, rule)
	}
	return rules
}

func readAddress(typed string, scope site.Scope) Entry {
	written, err := parseAddress(typed)
	if err != nil {
		if own := SiteAtEnding(typed); own != "" {
			return Entry{Typed: typed, Doubt: Ending, Choices: []Choice{choose(own.Rule())}}
		}
		return Entry{Typed: typed, Err: err}
	}
	asTyped := written.choices(scope)
	if !looksMistyped(written.url) {
		return Entry{Typed: typed, Doubt: written.doubt(scope), Choices: asTyped}
	}
	entry := Entry{Typed: typed, Doubt: Typo}
	if name := correction(written.url); name != "" {
		entry.Choices = written.on(name).choices(scope)
	}
	for _, choice := range asTyped {
		choice.AsTyped = true
		entry.Choices = append(entry.Choices, choice)
	}
	return entry
}

func choose(rule site.Rule) Choice { return Choice{Rules: []site.Rule{rule}} }
