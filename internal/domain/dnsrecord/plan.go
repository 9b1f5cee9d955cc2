package dnsrecord

import (
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// A record that has become an exclusion is looked up again after RecheckAfter, or after RetryAfter if that failed.
const (
	RecheckAfter = policy.Day
	RetryAfter   = time.Hour
)

// Rules lists those that a finding may add or lift.
func (f Finding) Rules() (rules []site.Rule) {
	for _, answer := range f.Answers {
		rules = append(rules, rulesAt(answer.Place)...)
	}
	return rules
}

func rulesAt(place site.Site) []site.Rule {
	return []site.Rule{place.Rule(), {Scope: site.ScopeDomain, Site: place}}
}

// Plan makes the exclusions with the source dns follow a finding. Those to lift name the uses that are withdrawn.
type Plan struct{ Add, Lift []exclusion.Exclusion }

// IsEmpty is true if the store already agrees with DNS.
func (p Plan) IsEmpty() bool { return len(p.Add)+len(p.Lift) == 0 }

// Plan compares the finding with the exclusions of its Rules.
func (f Finding) Plan(inForce exclusion.InForce) (plan Plan) {
	for i, answer := range f.Answers {
		above := f.Answers[i+1:]
		wanted := answer.exclusions(above)
		isCertain := !answer.failed() && !slices.ContainsFunc(above, Answer.failed)
		for _, rule := range rulesAt(answer.Place) {
			said := wanted.Where(func(e exclusion.Exclusion) bool { return e.Rule == rule }).Refused()
			held := inForce[rule].From(exclusion.FromDNS)
			if !held.Refused().Includes(said) {
				plan.Add = append(plan.Add, exclusion.Exclusion{Rule: rule, Source: exclusion.FromDNS, Uses: said})
			}
			withdrawn := held.Refused().Without(said)
			if isCertain && withdrawn != usage.Nothing && !f.predates(held) {
				plan.Lift = append(plan.Lift, exclusion.Exclusion{Rule: rule, Source: exclusion.FromDNS, Uses: withdrawn})
			}
		}
	}
	return plan
}

// exclusions are those of the place's own records, and of a shared host's above it, which has none for its whole domain.
func (a Answer) exclusions(above []Answer) (wanted exclusion.Verdict) {
	for _, record := range a.Records {
		wanted = append(wanted, record.exclusionAt(a.Place))
	}
	for _, parent := range above {
		for _, record := range parent.Records {
			if record.Subdomains && parent.Place.HasTenants() {
				wanted = append(wanted, record.exclusionAt(a.Place))
			}
		}
	}
	return wanted
}

// predates is true if a later look-up has found a record meanwhile.
func (f Finding) predates(held exclusion.Verdict) bool {
	return slices.ContainsFunc(held, func(e exclusion.Exclusion) bool { return e.Since.After(f.AskedAt) })
}
