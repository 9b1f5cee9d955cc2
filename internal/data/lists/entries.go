package lists

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/dates"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// Exclusions is a list of exclusions as read from a file.
type Exclusions struct {
	// Entries have the source that the file names, by which an import knows the store's own rows.
	Entries []exclusion.Exclusion
	Report
	// Sections counts addresses with a path and no scope, which became prefixes.
	Sections int
	// UnreadDates counts dates such as 01/02/2024, for which today is used.
	UnreadDates int
	Inexact     []Inexact
	// lines has the line of each entry.
	lines []int
}

// Inexact is a line of Heritrix's whose rule is not quite what it seems to say.
type Inexact struct {
	Line int
	Text string
	Rule site.Rule
	Fit  Fit
}

func (i Inexact) String() string {
	return fmt.Sprintf("line %d: %.120q is read as %s, %s", i.Line, i.Text, i.Rule, i.Fit)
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

// ReadExclusions is ReadExclusionsAt for a caller without a store's clock.
func ReadExclusions(input io.Reader) (Exclusions, error) { return ReadExclusionsAt(input, time.Now()) }

// ReadExclusionsAt takes a row that names no use to refuse them all.
func ReadExclusionsAt(input io.Reader, now time.Time) (Exclusions, error) {
	return ReadExclusionsFor(input, usage.Everything, now)
}

// ReadExclusionsFor takes the rows that hold at a time, and gives uses to those that name none.
// Only in Heritrix's syntax can an address with a path stand for its whole site.
func ReadExclusionsFor(input io.Reader, uses usage.Set, now time.Time) (Exclusions, error) {
	return readExclusions(input, uses, func(m mark) error { return m.fault(now) })
}

func readExclusions(input io.Reader, uses usage.Set, faultOf func(mark) error) (list Exclusions, err error) {
	removed := removals{byRule: map[site.Rule][]removedAt{}}
	list.Report, err = read(input, func(r row) error {
		entry, fit, err := entryOf(r, uses)
		since, isDateRead := dateOf(r)
		entry.Since = since
		if err == nil && r.mark.standing == removal {
			removed.add(entry, r.cells[scopeColumn] != "" && r.cells[sourceColumn] != "")
		}
		if err := cmp.Or(faultOf(r.mark), err); err != nil {
			return err
		}
		if fit != "" {
			list.Inexact = append(list.Inexact, Inexact{Line: r.line, Text: r.address(), Rule: entry.Rule, Fit: fit})
		}
		// Heritrix needs several lines for one site.
		if last := len(list.Entries) - 1; last >= 0 && list.Entries[last] == entry && isHeritrix(r.address()) && len(removed.byRule) == 0 {
			return nil
		}
		if !isDateRead {
			list.UnreadDates++
		}
		if r.cells[scopeColumn] == "" && entry.Scope == site.ScopePrefix {
			list.Sections++
		}
		list.Entries, removed.lines = append(list.Entries, entry), append(removed.lines, r.line)
		return nil
	})
	removed.apply(&list)
	return list, err
}

func entryOf(r row, usualUses usage.Set) (entry exclusion.Exclusion, fit Fit, err error) {
	if r.cells[scopeColumn] == "" && isHeritrix(r.address()) {
		entry.Rule, fit, err = heritrixRule(r.address())
	} else {
		entry.Rule, err = ruleOf(r)
	}
	if err != nil {
		return entry, "", err
	}
	entry.Source = sourceNamedBy(r)
	if strings.TrimSpace(r.cells[usesColumn]) == "" {
		entry.Uses = usualUses
		return entry, fit, nil
	}
	entry.Uses, err = usage.ParseSet(r.cells[usesColumn])
	if err != nil {
		return entry, "", BadUse
	}
	return entry, fit, nil
}

func dateOf(r row) (since time.Time, isRead bool) {
	date := r.cells[dateColumn]
	if date == "" || isYes(date) {
		return time.Time{}, true
	}
	return dates.Parse(date)
}

func sourceNamedBy(r row) exclusion.Source {
	source := exclusion.Source(r.cells[sourceColumn])
	if source.List() == "" {
		source = exclusion.Source(strings.ToLower(string(source)))
	}
	// Other programs' lists have a source column too, but no scope beside it.
	if r.cells[scopeColumn] == "" || !isSource(source) {
		return exclusion.FromImport
	}
	return source
}

func ruleOf(r row) (site.Rule, error) {
	address := r.address()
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
