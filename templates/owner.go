package templates

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/doorstep-bot/doorstep/internal/policy"
	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/store"
)

// Owner is the page behind an owner's private link.
type Owner struct {
	Proof *store.Proof
	// Subject is the proof's site or a subdomain that it covers.
	Subject          site.Site
	Proved, Excluded bool
	Saved            bool

	// The rest is loaded only with a valid proof.
	Report   *store.SiteReport
	Paused   bool
	Fetches  []store.Fetch
	ByDay    []store.Tally
	Statuses []store.StatusCount
}

// CoversSubdomains reports whether the owner may act on the subject's subdomains.
func (o *Owner) CoversSubdomains() bool {
	return o.Proof.CoversSubdomains() && o.Subject.OwnsSubdomains()
}

// MayLift is never true of what staff, an import or a takedown put in force.
func (o *Owner) MayLift(e store.Exclusion) bool {
	return e.Site == o.Subject && slices.Contains(store.OwnersSources, e.Source) && (e.Scope != site.ScopeDomain || o.CoversSubdomains())
}

// exclusions leaves out other people's takedowns of single pages, which are confidential.
func (o *Owner) exclusions() []store.Exclusion {
	return slices.DeleteFunc(slices.Clone(o.Report.Exclusions), func(e store.Exclusion) bool { return e.Path != "" && e.Source != store.FromOwner })
}

// WishValues fills the pace form in.
func WishValues(wishes policy.Wishes) url.Values {
	values := LimitValues(wishes.Limits)
	if wishes.QuietFrom != wishes.QuietTo {
		values.Set("quiet_from", strconv.Itoa(wishes.QuietFrom))
		values.Set("quiet_to", strconv.Itoa(wishes.QuietTo))
	}
	if !wishes.PausedUntil.IsZero() {
		values.Set("pause", wishes.PausedUntil.Format(time.DateOnly))
	}
	return values
}

func hourOptions() []Option {
	options := []Option{{Label: "–"}}
	for hour := range 24 {
		options = append(options, Option{Value: strconv.Itoa(hour), Label: fmt.Sprintf("%02d:00", hour)})
	}
	return options
}
