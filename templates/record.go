package templates

import (
	"net/url"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/dnsrecord"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// RecordPath is the page that writes and checks an opt-out record.
const RecordPath = "/opt-out/record"

// RecordCheck is the record that an owner has chosen, and what has come of looking for it.
type RecordCheck struct {
	Site   site.Site
	Wanted dnsrecord.Record
	// Outcome is empty, and so is the rest, if DNS was not asked.
	Outcome dnsrecord.Outcome
	Answers []dnsrecord.Answer
	// Here is what the store holds afterwards.
	Here SiteStanding
}

var outcomeTones = map[dnsrecord.Outcome]string{
	dnsrecord.Found: "good", dnsrecord.Inherited: "good", dnsrecord.Differs: "warn", dnsrecord.NoAnswer: "warn", dnsrecord.Missing: "plain",
}

func checkPath(name site.Site, wanted dnsrecord.Record) string {
	query := url.Values{"site": {string(name)}}
	for _, use := range wanted.Uses.Limited() {
		query.Add(UseField, string(use))
	}
	if wanted.Subdomains {
		query.Set("subdomains", "yes")
	}
	return RecordPath + "?" + query.Encode()
}

// RecheckPath leads to a check of the record behind some of a site's exclusions.
func RecheckPath(name site.Site, records exclusion.Verdict) string {
	isOfDomain := func(e exclusion.Exclusion) bool { return e.Scope == site.ScopeDomain }
	return checkPath(name, dnsrecord.Record{Uses: records.Refused(), Subdomains: slices.ContainsFunc(records, isOfDomain)})
}

// RefuseForRecord adds the fault of a request to lift what only the removal of a record can.
func (f *Form) RefuseForRecord(field string, asked site.Rule, records exclusion.Verdict) {
	f.Refuse(field, "problem_dns_record", phrase.Text("Input", asked.Readable()))
	fault := &f.Faults[len(f.Faults)-1]
	fault.Input = asked.Target()
	fault.WayOut = WayOut{Path: RecheckPath(asked.Site, records), Label: "record_check_link"}
}

// allLookForRecords is false if some bot may only learn of a record that has been checked here.
func (v View) allLookForRecords() bool {
	return !slices.ContainsFunc(v.Whole().Each(), func(bot policy.Policy) bool { return !bot.Makes("record") })
}

// answersShown leaves out the parents that have nothing to say.
func (c *RecordCheck) answersShown() []dnsrecord.Answer {
	return slices.DeleteFunc(slices.Clone(c.Answers), func(answer dnsrecord.Answer) bool {
		return answer.Place != c.Site && len(answer.Records) == 0 && answer.Failure == nil
	})
}

// advice names the likely reason why the chosen record is not in force, if there is one.
func (c *RecordCheck) advice(v View) string {
	switch {
	case c.Outcome == dnsrecord.Inherited && !c.Here.Records.Refused().Includes(c.Wanted.Uses):
		return v.T("record_short")
	case c.Outcome == dnsrecord.Differs && len(c.Answers[0].Records) > 1:
		return v.T("record_several")
	case c.Outcome == dnsrecord.Missing:
		return v.T("record_name_hint")
	}
	return ""
}

// effectOnPages says for each bot what the chosen record does to the pages that it has read.
func (c *RecordCheck) effectOnPages(v View) (sentences []string) {
	for _, bot := range v.eachBot() {
		terms := bot.Policy.Policy
		names := []string{terms.Bot.Name}
		switch {
		case !c.Wanted.Uses.Overlaps(terms.Bot.UseSet()):
			sentences = append(sentences, v.T("record_pages_not_stopped", bot.BotName()))
		case !terms.IsBuiltIn():
			sentences = append(sentences, v.T("status_pages_unknown", bot.BotName()))
		case !c.Wanted.Deletes(c.Site, &terms):
			sentences = append(sentences, aboutBots(v, names, phrase.New("status_pages_kept")))
		case terms.Crawl.RemovalGrace == 0:
			sentences = append(sentences, aboutBots(v, names, phrase.New("record_pages_zero")))
		default:
			sentences = append(sentences, aboutBots(v, names, phrase.New("record_pages", phrase.Span("Time", terms.Crawl.RemovalGrace))))
		}
	}
	return sentences
}

const mostTextsShown = 10

// textsShown puts opt-out records first, so that no cut hides one behind the others.
func textsShown(answer dnsrecord.Answer) []string {
	var ours, others []string
	for _, text := range answer.Texts {
		if _, isOurs := dnsrecord.Parse(text); isOurs {
			ours = append(ours, text)
		} else {
			others = append(others, text)
		}
	}
	return slices.Concat(ours, others)[:min(len(answer.Texts), mostTextsShown)]
}

// readableText keeps bytes that are no text out of a page.
func readableText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func meaningOf(v View, text string) string {
	record, isOurs := dnsrecord.Parse(text)
	switch {
	case !isOurs:
		return v.T("record_not_ours")
	case record.Subdomains:
		return v.T("record_means_subdomains", plainUses(v, record.Uses))
	}
	return v.T("record_means", plainUses(v, record.Uses))
}

func isUnclear(record dnsrecord.Record) bool { return record.IsUnclear }

// tickedUses is usage.Nothing where the form names none, and so means them all.
func tickedUses(form Form) usage.Set {
	uses, err := usage.ParseSet(form.Values[UseField]...)
	if err != nil || len(form.Values[UseField]) == 0 {
		return usage.Nothing
	}
	return uses
}
