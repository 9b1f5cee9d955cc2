// Package bulk holds the rules for a list of many sites that anyone may send: which of its rows
// count, how much it may make us ask of DNS, and what is said of each site afterwards.
package bulk

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/dnsrecord"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// The limits on one list.
const (
	MaxRows  = 10_000
	MaxBytes = 4 << 20
	Life     = 7 * policy.Day
)

// List is what was sent. Nothing in it says who sent it.
type List struct {
	Rows []Row
	// Titles are the lines above a table, which were passed over.
	Titles []int
}

// Row is a site, or else a text that names none.
type Row struct {
	Line int       `json:",omitempty"`
	Site site.Site `json:",omitempty"`
	// Wanted are the records that would say what the list says of the site. It is empty where it only names it.
	Wanted []dnsrecord.Record `json:",omitempty"`

	Text  string `json:",omitempty"`
	Cause Cause  `json:",omitempty"`
}

// Cause is why a row cannot be used: a site.Problem, a lists.Cause, or one of these.
type Cause string

// The causes for rows that an import would take.
const (
	HasPath   = Cause(site.HasPath)
	IPAddress = Cause("ip_address")
)

// RowOf refuses a path, since a record would stop more than the row asks for.
func RowOf(line int, entry exclusion.Exclusion) Row {
	switch {
	case entry.Path != "" || entry.Scope == site.ScopeURL:
		return InvalidRow(line, entry.Readable(), HasPath)
	case entry.Site.IsAddress():
		return InvalidRow(line, entry.Target(), IPAddress)
	case !dnsrecord.NameFits(entry.Site):
		return InvalidRow(line, entry.Target(), Cause(site.TooLong))
	}
	row := Row{Line: line, Site: entry.Site}
	wanted := dnsrecord.Record{Uses: entry.Uses, Subdomains: entry.Scope == site.ScopeDomain}
	if wanted != (dnsrecord.Record{}) {
		row.Wanted = []dnsrecord.Record{wanted}
	}
	return row
}

// beforeAnAt matches a mailbox's name, or a user and a password.
var beforeAnAt = regexp.MustCompile(`[^\s,;/@<"]+@`)

// InvalidRow keeps enough of a text to find it by, and no mail address or password.
func InvalidRow(line int, text string, cause Cause) Row {
	const longestQuote = 100
	text = strings.Join(strings.Fields(beforeAnAt.ReplaceAllString(text, "…@")), " ")
	letters := []rune(strings.ToValidUTF8(text, "\uFFFD"))
	if len(letters) > longestQuote {
		letters = append(letters[:longestQuote], '…')
	}
	return Row{Line: line, Text: string(letters), Cause: cause}
}

// Records are those that the row's owner is offered.
func (r Row) Records() []dnsrecord.Record {
	if len(r.Wanted) == 0 {
		return []dnsrecord.Record{{}}
	}
	return r.Wanted
}

// Merge keeps each site once, where it first stands, with all that its rows ask for.
func Merge(rows []Row) (merged []Row) {
	places := map[site.Site]int{}
	for _, row := range rows {
		first, isRepeat := places[row.Site]
		if !isRepeat || row.Site == "" {
			places[row.Site] = len(merged)
			merged = append(merged, row)
		} else if !slices.Equal(merged[first].Wanted, row.Wanted) {
			merged[first].Wanted = joined(slices.Concat(merged[first].Records(), row.Records()))
		}
	}
	return merged
}

// joined leaves at most two records: one for the site alone, and one with its subdomains.
func joined(records []dnsrecord.Record) (few []dnsrecord.Record) {
	for _, record := range records {
		i := slices.IndexFunc(few, func(kept dnsrecord.Record) bool { return kept.Subdomains == record.Subdomains })
		if i < 0 {
			few = append(few, record)
		} else {
			few[i].Uses = few[i].Uses.With(record.Uses)
		}
	}
	return few
}

// Outcome is how far the look-up of one row has come. It is stored.
type Outcome = byte

// The outcomes.
const (
	Pending Outcome = iota
	Answered
	Failed
	// PutOff is for a site that was not asked about, to spare DNS.
	PutOff
)

// Progress is the state of a list's latest check.
type Progress struct {
	StartedAt time.Time
	// IsRationed is true of a check that came after many others. It gets only the questions that it earns.
	IsRationed bool
	// Outcomes follow the order of the rows.
	Outcomes []Outcome
	IsDone   bool
}
