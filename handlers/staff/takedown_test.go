package staff

import (
	"net/url"
	"regexp"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/webtest"
)

func TestATakedownIgnoresTrackingParameters(t *testing.T) {
	for asked, stored := range map[string]string{
		"a.test/jane?utm_source=x&fbclid=y": "a.test/jane",
		"a.test/jane":                       "a.test/jane?utm_source=x&fbclid=y",
		"a.test/view?gclid=1&id=7":          "a.test/view?id=7&PHPSESSID=abc",
		"a.test/shop/?utm_medium=mail":      "a.test/shop/item;jsessionid=1A",
	} {
		t.Run(asked, func(t *testing.T) {
			r := newDesk(t, map[string]string{stored: "about her", "a.test/view?id=8": "another", "a.test/jane?page=2": "more"})
			link := r.request("privacy", asked)
			r.settle(1, "Approve", nil)
			r.after(time.Hour)
			r.wantPages("a.test/jane?page=2 a.test/view?id=8", 2)
			r.Want(r.Get(link), 200, "1 stored page was deleted")
		})
	}
}

func TestThePreviewOffersCopiesAndWarnsOfNoMatch(t *testing.T) {
	r := newDesk(t, map[string]string{
		"a.test/forum": "threads", "a.test/forum/": "threads, sorted", "a.test/print": "threads", "a.test/amp": "threads", "a.test/": "threads",
		"b.test/mirror": "threads", "c.test/mirror": "threads", "a.test/forum/1": "a thread", "a.test/empty": "", "a.test/void": "",
	})
	r.request("copyright", "a.test/forum a.test/froum a.test/empty")
	page := r.casePage(1)
	r.Want(page, 200, "Addresses that match no stored page: 1", "Other copies: 6. Ticked by default: 3")
	box := func(address string) string {
		return regexp.MustCompile(`value="(\w+)"[^>]*> <span><code>` + address + `</code>`).FindStringSubmatch(page.Within("copies").Body)[1]
	}
	r.settle(1, "Approve", url.Values{"copy": {box("a.test/forum/"), box("a.test/print"), box("b.test/mirror")}})
	r.after(time.Hour)
	r.wantPages("a.test/ a.test/amp a.test/forum/1 a.test/void c.test/mirror", 5)
}

func TestACopyThatAppearsAfterThePreviewIsNotApprovedUnseen(t *testing.T) {
	r := newDesk(t, map[string]string{"a.test/x": "words"})
	r.request("legal", "a.test/x")
	page := r.casePage(1)
	testbed.StorePages(t, r.Store, "", map[string]string{"a.test/y": "words"})
	r.Want(r.Press(page, "Approve", nil), 409, "changed while", "a.test/y")
}

func TestReviewersReadStoredTextAsText(t *testing.T) {
	r := newDesk(t, map[string]string{"a.test/x": "<script>steal()</script> Jane lives here"})
	r.request("privacy", "a.test/x")
	r.Want(r.Press(r.casePage(1).Within("touched"), "a.test/x", nil), 200, "&lt;script&gt;steal()&lt;/script&gt; Jane lives here")
}

func TestAddressesAreEditedAddedAndRestored(t *testing.T) {
	r := newDesk(t, map[string]string{"a.test/": "home", "a.test/jane": "her", "b.test/x": "x", "c.test/y": "y"})
	link := r.request("privacy", "a.test b.test/x")
	page := r.Press(r.casePage(1), "Approve", url.Values{"address": {"https://a.test/jane", "b.test/x"}, "scope": {"site", ""}, "add": {"c.test/y"}, "message": {"draft"}})
	r.Want(page, 200, "nothing is decided yet", "2 stored pages are affected", "draft</textarea>")
	r.Want(r.Press(page, "Save changes", url.Values{"add": {"co.uk"}}), 422, "many sites share", "co.uk</textarea>")
	leftOut := regexp.MustCompile(`name="restore" value="(\w+)"> <span><code>b.test/x`).FindStringSubmatch(page.Body)[1]
	r.Want(r.Press(page, "Save changes", url.Values{"restore": {leftOut}}), 200, "3 stored pages are affected")
	r.Want(r.Press(r.casePage(1), "Save changes", url.Values{"scope": {"", "", ""}}), 409, "Keep at least one address")
	r.settle(1, "Approve", nil)
	r.wantPages("a.test/", 4)
	r.Want(r.Get(link), 200, "Staff changed which addresses")
}

func TestHitsForANameAreAddedToACase(t *testing.T) {
	r := newDesk(t, map[string]string{"a.test/1": "Jane Roe here", "b.test/2": "and Jane Roe there", "b.test/3": "Roe deer, said Jane"})
	testbed.Must(t, r.Store.Pages.IndexTexts(t.Context()))
	r.request("privacy", "a.test/1")
	hits := r.Press(r.Press(r.casePage(1), "Search all stored pages", nil).Within("content"), "Search", url.Values{"q": {`"Jane Roe"`}})
	r.Want(r.Follow(r.Press(r.Press(hits, "Tick all", nil), "Add the ticked", nil)), 200, "Pages added to the case: 1.", "2 stored pages are affected")
	r.settle(1, "Approve", nil)
	r.wantPages("b.test/3", 3)
}

func TestAskingKeepsChangedScopes(t *testing.T) {
	r := newDesk(t, nil)
	link := r.request("legal", "a.test/blog/ b.test")
	r.settle(1, "Ask", url.Values{"scope": {"url", ""}, "message": {"Only this page?"}})
	r.Want(r.Get(link, webtest.WantJSON), 200, `"state":"waiting"`, `"targets":[{"scope":"url","target":"a.test/blog/"}]`)
}
