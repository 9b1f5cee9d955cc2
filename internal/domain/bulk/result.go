package bulk

import (
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/dnsrecord"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// State is the one word that is said of a row.
type State string

// The states.
const (
	Stopped  State = "stopped"
	NoRecord State = "no_record"
	Invalid  State = "invalid"
)

// Unchecked says why a site may have a record that is not known.
type Unchecked string

// The reasons.
const (
	DNSFailed Unchecked = "dns_failed"
	NotAsked  Unchecked = "not_asked"
)

// Result is what holds for a row now. Each set of uses may be usage.Nothing.
type Result struct {
	Row
	Outcome Outcome
	// ByRecord is what records refuse of the site, and OfSubdomains what they refuse below it too.
	ByRecord, OfSubdomains usage.Set
	// Refused is what anyone has refused of the whole site, which is public.
	Refused usage.Set
}

// ResultOf goes by the exclusions of the site's home page, so nothing is called stopped before its commit, or after its lift.
func ResultOf(row Row, outcome Outcome, verdict exclusion.Verdict) Result {
	whole := verdict.OfWholeSite()
	byRecord := whole.From(exclusion.FromDNS)
	domains := byRecord.Where(func(e exclusion.Exclusion) bool { return e.Scope == site.ScopeDomain || e.Site.HasTenants() })
	return Result{Row: row, Outcome: outcome, ByRecord: byRecord.Refused(), OfSubdomains: domains.Refused(), Refused: whole.Refused()}
}

// State is NoRecord also where none is known yet. Unchecked tells the two apart.
func (r Result) State() State {
	switch {
	case r.Site == "":
		return Invalid
	case r.ByRecord != usage.Nothing:
		return Stopped
	}
	return NoRecord
}

// IsPending is true until the site's look-up has ended.
func (r Result) IsPending() bool { return r.Site != "" && r.Outcome == Pending }

// Unchecked is empty if DNS has answered, or no record could refuse more.
func (r Result) Unchecked() Unchecked {
	switch {
	case r.Site == "", r.Outcome == Answered, r.ByRecord == usage.Everything:
		return ""
	case r.Outcome == Failed:
		return DNSFailed
	}
	return NotAsked
}

// CoversSubdomains is true if all that the site's records refuse holds below it too.
func (r Result) CoversSubdomains() bool { return r.State() == Stopped && r.OfSubdomains == r.ByRecord }

// Otherwise is what is refused without a record, as through the form.
func (r Result) Otherwise() usage.Set { return r.Refused.Without(r.ByRecord) }

// Name is the site, or the text in its place.
func (r Result) Name() string { return string(r.Site) + r.Text }

// Missing lists the records still to publish. A stopped site lacks one only if the list asks for more than is refused.
func (r Result) Missing() []dnsrecord.Record {
	if r.State() == NoRecord {
		return r.Records()
	}
	return slices.DeleteFunc(slices.Clone(r.Wanted), func(wanted dnsrecord.Record) bool {
		return r.OfSubdomains.Includes(wanted.Uses) || !wanted.Subdomains && r.ByRecord.Includes(wanted.Uses)
	})
}

// ZoneLines spells the missing records.
func (r Result) ZoneLines() (lines []string) {
	for _, record := range r.Missing() {
		lines = append(lines, record.ZoneLine(r.Site))
	}
	return lines
}

// Report is a list with what holds for it now.
type Report struct {
	Progress
	Titles []int
	// Results leave out the rows that are pending, which Total counts too.
	Results []Result
	Total   int
}

// Where returns the results that pass a test.
func (r *Report) Where(isKept func(Result) bool) (kept []Result) {
	for _, result := range r.Results {
		if isKept(result) {
			kept = append(kept, result)
		}
	}
	return kept
}

// ZoneLines lists every record that is still to be published.
func (r *Report) ZoneLines() (lines []string) {
	for _, result := range r.Results {
		lines = append(lines, result.ZoneLines()...)
	}
	return lines
}

// MissingUses is what those records would refuse between them.
func (r *Report) MissingUses() usage.Set {
	uses := usage.Nothing
	for _, result := range r.Results {
		for _, record := range result.Missing() {
			uses = uses.With(record.Uses)
		}
	}
	return uses
}
