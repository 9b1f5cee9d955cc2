package staff

import (
	"errors"
	"net/url"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

const deleteHidden = "Delete the hidden pages"

func TestStaffSeeHiddenPagesAndDeleteThemInOneStep(t *testing.T) {
	r := newDesk(t, map[string]string{"a.test/1": "one", "a.test/2": "two", "b.test/": "three", "c.test/": "four"})
	testbed.Lacks(t, r.Get("/staff/sites/a.test").Body, "Hidden pages")
	r.optOut("a.test")
	r.optOut("b.test")
	r.Want(r.Get("/staff/sites/a.test"), 200, "Hidden pages: 2, the first since")
	r.after(400 * policy.Day)
	r.Want(r.Get("/staff/"), 200, "Hidden pages: 3, the first since")
	all := r.Get("/staff/hidden")
	r.Want(all, 200, "a.test", "b.test", "with all their versions: 3.")

	ofSite := r.Get("/staff/sites/a.test/hidden")
	r.Want(r.Press(ofSite, deleteHidden, nil), 422)
	testbed.Equal(t, "pages, without a reason", r.Count("pages"), 4)
	r.Want(r.Press(ofSite, deleteHidden, url.Values{"why": {"a year has passed"}}), 303)
	testbed.Equal(t, "pages", r.Count("pages"), 2)
	r.Want(r.Get("/staff/sites/a.test"), 200, "Ordered hidden pages deleted", "a year has passed", "Pages deleted")

	r.Want(r.Press(all, deleteHidden, byCounsel), 409, "has changed", "with all their versions: 1.")
	testbed.Equal(t, "pages, after a stale count", r.Count("pages"), 2)
}

func TestASiteThatWasNotShownIsNotDeletedThoughTheTotalIsTheSame(t *testing.T) {
	r := newDesk(t, map[string]string{"a.test/": "one", "b.test/": "two"})
	r.optOut("a.test")
	shown := r.Get("/staff/hidden")
	lift := exclusion.Lift{Rule: site.Site("a.test").Rule(), Sources: []exclusion.Source{exclusion.FromForm}}
	_, _, err := r.Store.Lift(t.Context(), lift, audit.By{})
	testbed.Must(t, err)
	r.optOut("b.test")
	r.Want(r.Press(shown, deleteHidden, byCounsel), 409, "has changed")
	testbed.Equal(t, "pages", r.Count("pages"), 2)
}

func TestTheBotPageSaysSoWhileEarlierCopiesAreKept(t *testing.T) {
	const sentence = "copies from before its settings changed"
	r := newDesk(t, map[string]string{"a.test/": "one"})
	testbed.Lacks(t, r.Get("/").Body, sentence)
	testbed.Exec(t, r.StoreURL, `INSERT INTO responses SELECT id, FALSE, 'raw' FROM pages`)
	testbed.Must(t, r.Front.Refresh(t.Context()))
	r.Want(r.Get("/"), 200, sentence)
	counted, err := r.Store.EarlierVersions().Count(t.Context(), "")
	testbed.Must(t, err)
	_, err = r.Store.EarlierVersions().Delete(t.Context(), counted, audit.By{})
	testbed.Must(t, errors.Join(err, r.Front.Refresh(t.Context())))
	testbed.Lacks(t, r.Get("/").Body, sentence)
}
