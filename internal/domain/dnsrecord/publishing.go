package dnsrecord

import (
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

const maxNameBytes = 253

// NameFits is false of a site whose name leaves no room in DNS for its record's.
func NameFits(name site.Site) bool { return len(proof.RecordName(name)) <= maxNameBytes }

// ShortName is the record's name for a DNS panel, which adds the registered domain by itself.
func ShortName(name site.Site) string {
	return strings.TrimSuffix(proof.RecordName(name), "."+string(name.Domain()))
}

// ZoneLine spells the record for a zone file. Neither a site nor a record has a character that needs escaping.
func (r Record) ZoneLine(name site.Site) string {
	return proof.RecordName(name) + `. IN TXT "` + r.String() + `"`
}

// Deletes reports whether publishing the record would delete the site's stored pages, after the grace.
func (r Record) Deletes(name site.Site, terms *policy.Policy) bool {
	return corpus.Deletes(r.exclusionAt(name), terms)
}

// Outcome is how a finding compares with the record that an owner means to publish.
type Outcome string

// The outcomes.
const (
	Found   Outcome = "found"
	Differs Outcome = "differs"
	// Inherited means that the site has no record, and that a parent's covers it.
	Inherited Outcome = "inherited"
	Missing   Outcome = "no_record"
	NoAnswer  Outcome = "no_answer"
)

// Compare goes by what the site's own records mean together, however they are spelt.
func (f Finding) Compare(wanted Record) Outcome {
	own := f.Answers[0]
	switch {
	case own.failed():
		return NoAnswer
	case own.amountsTo(wanted):
		return Found
	case len(own.Records) > 0:
		return Differs
	case f.Refused() != usage.Nothing:
		return Inherited
	case f.Failed():
		return NoAnswer
	}
	return Missing
}

func (a Answer) amountsTo(wanted Record) bool {
	atSite, below := usage.Nothing, usage.Nothing
	for _, record := range a.Records {
		atSite = atSite.With(record.Uses)
		below = below.With(record.refusedBelow())
	}
	return atSite == wanted.Uses && below == wanted.refusedBelow()
}

func (r Record) refusedBelow() usage.Set {
	if r.Subdomains {
		return r.Uses
	}
	return usage.Nothing
}
