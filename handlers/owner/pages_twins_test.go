package owner

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

// readStoredPages is part of all that the twins are asked after each step.
func (w *twin) readStoredPages() {
	list := w.link + "/pages"
	w.read(list)
	w.note("a search", w.Get(list+"?q=kim", wantJSON))
	w.note("the download", w.Get(list+".jsonl"))
}

func (w *twin) tick(paths ...string) {
	form := url.Values{"action": {"delete"}}
	for _, path := range paths {
		form.Add("urls", w.Web.URL("a.test"+path))
	}
	w.note("the warning", w.Post(w.link, form))
	form.Set("confirm", "1")
	w.outcome = w.Post(w.link, form).Header.Get("Location")
	w.read(w.outcome) // before the chores
}

func TestTickingAHeldPageLooksLikeTickingNoPage(t *testing.T) {
	t.Parallel()
	compareTwins(t, 0, func(w *twin) {
		w.step("a hold", func() { w.removeInConfidence(cases.Decision{Hold: true}) })
		w.step("the owner ticks", func() { w.tick(w.watched[1:]...) })
		if w.hasSecrets {
			testbed.Equal(w, "held pages", w.Count(`pages WHERE url LIKE '%/kim'`), 1)
		}
	})
}

// The held pages fill more than one reading of the store, and lie just where the first part ends.
func TestHeldPagesLeaveNoGapInTheList(t *testing.T) {
	t.Parallel()
	compareTwins(t, 0, func(w *twin) {
		var routes []string
		for i := range pagesPerPart - 1 {
			routes = append(routes, fmt.Sprint("a.test/g/", i))
		}
		if w.hasSecrets {
			for i := range pagesPerPart + 1 {
				routes = append(routes, fmt.Sprint("a.test/held/", i))
			}
		}
		w.storePages(routes...)
		w.decide("privacy", site.Rule{Scope: site.ScopePrefix, Site: ownSite, Path: "/held"}, cases.Decision{Hold: w.hasSecrets})
		w.readStoredPages()
		w.storePages("a.test/last")
		w.readStoredPages()
		w.note("the next part", w.Press(w.Get(w.link+"/pages"), "Show more", nil))
	})
}
