package crawl_test

import (
	"fmt"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestCopiesAreFoundThroughRedirectsAndCanonicals(t *testing.T) {
	r := newRig(t)
	r.Page("a.test/", "home", "/jane", "/older", "/gone", "/amp", "/blog/moved")
	r.Redirect("a.test/jane", "/people/jane")
	r.Redirect("a.test/older", "/jane")
	r.Redirect("a.test/gone", "/")
	r.Redirect("a.test/blog/moved", "/about")
	r.Page("a.test/about", "about us")
	r.Page("a.test/people/jane", "her")
	r.Page("a.test/amp", canonical("/people/jane")+"her, in brief")
	r.Page("b.test/reprint", canonical(r.URL("a.test/people/jane"))+"her, reprinted")
	r.Page("b.test/mirror", "her")
	r.Seed("a.test/", "b.test/reprint", "b.test/mirror")
	r.RunOnce()

	targets := []site.Rule{janesPage, {Scope: site.ScopeURL, Site: "a.test", Path: "/gone"}, {Scope: site.ScopePrefix, Site: "a.test", Path: "/blog"}}
	copies, err := r.Store.Pages.CopiesOf(t.Context(), &cases.Case{Request: cases.Request{Targets: targets}})
	testbed.Must(t, err)
	var found []string
	for _, c := range copies.Found {
		found = append(found, fmt.Sprint(c.Target(), " ", c.Likeness, " ", c.Ticked))
	}
	testbed.Equal(t, "copies", found, []string{
		"a.test/amp canonical true", "a.test/older redirect true", "a.test/people/jane redirect true",
		"a.test/ redirect false", "b.test/mirror text false", "b.test/reprint canonical false",
	})
}
