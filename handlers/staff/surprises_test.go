package staff

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestOneReviewersLimitsDoNotOverwriteAnothers(t *testing.T) {
	r := newDesk(t, nil)
	mine, theirs := r.Get("/staff/sites/a.test"), r.Get("/staff/sites/a.test")
	r.Want(r.Press(theirs, "Save these limits", url.Values{"delay": {"90"}, "why": {"asked"}}), 303)
	refused := r.Press(mine, "Save these limits", url.Values{"cap": {"7"}, "why": {"asked"}})
	r.Want(refused, 409, "yours were not saved", "90 s between", `value="7"`)
	r.Want(r.Press(refused, "Save these limits", url.Values{"delay": {"90"}}), 303)
	r.Want(r.Get("/staff/sites/a.test"), 200, "90 seconds", "<dd>7</dd>")
}

func TestInvitingAnExistingNameChangesNothing(t *testing.T) {
	r := newDesk(t, nil)
	r.Want(r.Post("/staff/people", url.Values{"name": {"pending"}, "role": {"admin"}}), 200, "/staff/setup/")
	for _, name := range []string{" Reviewer", "pending"} {
		answer := r.Post("/staff/people", url.Values{"name": {name}, "role": {"reviewer"}})
		r.Want(answer, 422, "nothing was changed")
		testbed.Lacks(t, answer.Body, "/staff/setup/")
	}
	r.Want(r.Post("/staff/people", url.Values{"name": {"pending"}}), 200, "/staff/setup/")
	testbed.Equal(t, "invitations with their role", r.Count(`invitations WHERE role = 'admin'`), 1)
}

func TestATypoInTheKeepListLiftsNothing(t *testing.T) {
	r := newDesk(t, nil)
	r.optOut("real-owner.test", "flood.test")
	r.Clock.Advance(time.Minute)
	answer := r.Press(r.Get("/staff/exclusions/burst"), "Lift these", url.Values{"keep": {"real-onwer.test"}, "why": {"a flood"}})
	r.Want(answer, 422, "real-onwer.test has no opt-out in this period")
	testbed.Equal(t, "excluded", r.excluded("real-owner.test"), true)
}

func TestABurstAcrossAClockHourIsShownWhole(t *testing.T) {
	for _, halves := range [][2]int{{6, 6}, {15, 3}, {3, 15}} {
		t.Run(fmt.Sprint(halves), func(t *testing.T) {
			r := newDesk(t, nil, func(c *config.Config) { c.Cases.Burst = 10 })
			now := r.Clock.Now()
			r.Clock.Advance(now.Truncate(time.Hour).Add(2*time.Hour - time.Minute).Sub(now))
			for half, count := range halves {
				for i := range count {
					r.optOut(site.Site(fmt.Sprintf("s%d-%d.test", half, i)))
				}
				r.Clock.Advance(2 * time.Minute)
			}
			r.Want(r.Press(r.Get("/staff/"), "Review them", nil), 200, fmt.Sprint(halves[0]+halves[1], " opt-outs in this period"))
		})
	}
}

func TestAddingAnExistingExclusionSaysSo(t *testing.T) {
	r := newDesk(t, nil)
	r.optOut("a.test")
	for _, want := range []string{"Exclusions added: 1. Excluded already: 1.", "Exclusions added: 0. Excluded already: 2."} {
		r.Want(r.Follow(r.Post("/staff/exclusions", url.Values{"targets": {"a.test b.test"}, "scope": {"site"}, "why": {"ours"}})), 200, want)
	}
	testbed.Equal(t, "entries in the audit log", r.Count(`audit WHERE action = 'exclude'`), 2)
}

func TestExclusionsAreFoundByAnyPartOfAName(t *testing.T) {
	r := newDesk(t, nil)
	r.optOut("shop.example.co.uk", "xn--bcher-kva.example", "my_site.test", "myxsite.test")
	r.Get("/staff/exclusions?q=first")
	r.Post("/staff/exclusions", url.Values{"targets": {"parent.test"}, "scope": {"domain"}, "why": {"ours"}})
	for typed, want := range map[string]string{
		"example.co": "shop.example.co.uk", ".co.uk": "shop.example.co.uk", "https://WWW.Shop.example.co.uk/a?b": "shop.example.co.uk", "www.shop": "shop.example.co.uk",
		"shop.example.co.uk.": "shop.example.co.uk",
		"Büch":                "bücher.example", "cher.example": "bücher.example", "ücher.example": "bücher.example", "xn--bcher": "bücher.example",
		"y_s": "my_site.test", "deep.blog.parent.test": "parent.test", "*.parent.test": "parent.test", "%": "", "a\nb": "",
	} {
		var found []string
		for _, match := range regexp.MustCompile(`<code>([^<]+)</code>`).FindAllStringSubmatch(r.Get("/staff/exclusions?q="+url.QueryEscape(typed)).Body, -1) {
			found = append(found, match[1])
		}
		testbed.Equal(t, typed, strings.Join(found, " "), want)
	}
}

func TestEveryPageSaysThatCrawlingIsPaused(t *testing.T) {
	r := newDesk(t, nil)
	r.Press(r.Get("/staff/"), "Pause all", nil)
	for _, path := range []string{"/", "/cases", "/exclusions"} {
		r.Want(r.Get(Prefix+path), 200, "All crawling is paused")
	}
}
