package lists

import (
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/dates"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// Exclusions is a list of exclusions as read from a file.
type Exclusions struct {
	Entries []exclusion.Exclusion
	Report
	// Sections counts addresses with a path and no scope, which became prefixes.
	Sections int
	// UnreadDates counts dates such as 01/02/2024, for which today is used.
	UnreadDates int
}

// Narrow counts the entries that refuse only some uses.
func (list *Exclusions) Narrow() (count int) {
	for _, entry := range list.Entries {
		if entry.Uses != usage.Everything {
			count++
		}
	}
	return count
}

// ReadExclusions never widens an address with a path to its whole site.
func ReadExclusions(input io.Reader) (list Exclusions, err error) {
	list.Report, err = read(input, func(r row) error {
		rule, err := ruleOf(r)
		if err != nil {
			return err
		}
		entry := exclusion.Exclusion{Rule: rule, Source: exclusion.FromImport}
		// Other programs' lists have a source column too, but no scope beside it.
		source := exclusion.Source(strings.ToLower(r.cells[sourceColumn]))
		if r.cells[scopeColumn] != "" && slices.Contains(exclusion.Sources, source) {
			entry.Source = source
		}
		entry.Uses, err = usage.ParseSet(r.cells[usesColumn])
		if err != nil {
			return BadUse
		}
		if entry.Source == exclusion.FromCase {
			entry.Uses = usage.Everything // a takedown leaves nothing to use
		}
		if date := r.cells[dateColumn]; date != "" && !isYes(date) {
			var understood bool
			entry.Since, understood = dates.Parse(date)
			if !understood {
				list.UnreadDates++
			}
		}
		if r.cells[scopeColumn] == "" && rule.Scope == site.ScopePrefix {
			list.Sections++
		}
		list.Entries = append(list.Entries, entry)
		return nil
	})
	return list, err
}

func ruleOf(r row) (site.Rule, error) {
	address := r.address()
	if allows(r.cells[actionColumn]) {
		return site.Rule{}, NoExclusion
	}
	if holdsAddresses(r.cells[subdomainsColumn]) {
		return site.Rule{}, SeveralColumns
	}
	path := r.cells[pathColumn]
	hasSeveral := strings.ContainsAny(path, " \t\n") && strings.Count(path, "/") != 1 || strings.Contains(path, ",/")
	if hasSeveral || noPath.MatchString(path) {
		return site.Rule{}, AmongWords
	}
	if r.cells[scopeColumn] == "" {
		return guessRule(address, isYes(r.cells[subdomainsColumn]))
	}
	if isOtherSyntax(address) {
		return site.Rule{}, OtherSyntax
	}
	if strings.HasPrefix(address, "'-") {
		address = address[1:] // as the CSV export guards it
	}
	scope, err := site.ParseScope(r.cells[scopeColumn])
	if err != nil {
		return site.Rule{}, BadScope
	}
	return site.ParseRule(scope, address)
}

// People write these where they have no one path to name.
var noPath = regexp.MustCompile(`^(?i:all|any|none|n/?a|-+)$`)

func guessRule(address string, withSubdomains bool) (site.Rule, error) {
	match := wholeDomain.FindStringSubmatch(address)
	switch {
	case match != nil:
		return site.ParseRule(site.ScopeDomain, match[1]+match[2])
	case isPattern(address):
		return site.Rule{}, OtherSyntax
	case withSubdomains:
		return site.ParseRule(site.ScopeDomain, address)
	}
	return site.GuessRule(address)
}
