package templates

import (
	"net/url"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/crawler/steering"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/reports"
)

// MaxChangesListed is how much of a site's history its owner's page and feed show.
const MaxChangesListed = 50

// NextInLine is the Wait of a check that nothing holds up.
const NextInLine phrase.ID = "why_next"

// Owner is the page behind an owner's private link.
type Owner struct {
	Proof *proof.Proof
	// Subject is the proof's site or a subdomain that it covers.
	Subject          site.Site
	Proved, Excluded bool
	// Records are the exclusions of the proof's site that follow an opt-out record.
	Records exclusion.Verdict
	// Unchecked is set while an exclusion covers the file or page that holds the token.
	Unchecked bool
	// OffersWebChecks is false where no process would look for a token in a file or a page.
	OffersWebChecks bool
	// Wait is why a pending check has not been made yet.
	Wait phrase.Phrase
	// Saved says that the owner's settings are as they were last saved from this
	// page. Outcome reports any other action.
	Saved   bool
	Outcome []phrase.Phrase
	// Excluding is set in place of Outcome if that action was to exclude.
	Excluding *Excluding

	// The rest is loaded only with a valid proof.
	Report *reports.SiteReport
	Paused bool
	reports.Traffic
	Changes  []exclusion.Change
	Links    []proof.Proof
	Removals []cases.Removal
	// Why is nil unless the owner has asked about an address.
	Why *steering.Explanation
}

func (o *Owner) otherLinks() []proof.Proof {
	return slices.DeleteFunc(slices.Clone(o.Links), func(link proof.Proof) bool { return link.ID == o.Proof.ID })
}

// isOnlyOptedOut is true where the form or a record has stopped the built-in crawler, and no owner has excluded the site yet.
func (o *Owner) isOnlyOptedOut(v View) bool {
	whole := o.Report.Exclusions.OfWholeSite().For(v.Policy.Bot.UseSet())
	hasOwnExclusion := whole.From(exclusion.FromOwner).Excluded()
	isOptedOut := whole.From(exclusion.FromForm).Excluded() || whole.From(exclusion.FromDNS).Excluded()
	return isOptedOut && !hasOwnExclusion
}

func (o *Owner) query() string { return "?site=" + url.QueryEscape(o.Subject.InURL()) }

// FeedURL is the address of the subject's private Atom feed.
func (o *Owner) FeedURL(v View) string {
	return v.URL + "/" + v.Tag + "/owner/feed/" + o.Proof.FeedKey() + o.query()
}

// SourceOf says where an exclusion came from, as an owner is told of it.
func SourceOf(v View, e exclusion.Exclusion) string { return Named(v, "owner_source", e.Source) }

func (o *Owner) outcome(v View) []string {
	if o.Excluding != nil {
		return o.Excluding.paragraphs(v)
	}
	return Spell(o.Outcome, v.Say)
}

// DescribeChange says in a line what came or went.
func DescribeChange(v View, change exclusion.Change) string {
	line := Named(v, "owner_change", change.Op, phrase.Text("Target", change.Readable()), phrase.Text("Scope", Named(v, "scope", change.Scope)))
	if change.Uses == usage.Everything {
		return line
	}
	return line + " · " + UsesText(v, change.Uses)
}

// fetchesShown does not say that an answer was thrown away for an exclusion, unless the owner may know of it.
func (o *Owner) fetchesShown() []frontier.Fetch {
	shown, known := slices.Clone(o.Fetches), o.Report.Exclusions
	for i, fetch := range shown {
		if fetch.Outcome == frontier.Excluded && !slices.ContainsFunc(known, func(e exclusion.Exclusion) bool { return e.Covers(fetch.URL) }) {
			shown[i].Outcome = ""
		}
	}
	return shown
}
