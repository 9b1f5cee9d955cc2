package owner

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/data/export"
	"github.com/doorstep-bot/doorstep/internal/domain/cases"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/internal/domain/words"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store/pages"
	"github.com/doorstep-bot/doorstep/store/reports"
)

// storePages has each route crawled, with a text of its own.
func (r crawledRig) storePages(routes ...string) {
	r.Helper()
	for _, route := range routes {
		r.Web.Page(route, "the text of "+route)
		r.Seed(route)
	}
	r.Crawl()
}

// storeManyPages returns their routes, in the order of the list.
func (r crawledRig) storeManyPages(count int) (routes []string) {
	r.Helper()
	for i := range count {
		routes = append(routes, fmt.Sprintf("a.test/%03d", i))
	}
	r.storePages(routes...)
	return routes
}

func (r crawledRig) ticking(routes ...string) url.Values {
	form := url.Values{"action": {"delete"}}
	for _, route := range routes {
		form.Add("urls", r.Web.URL(route))
	}
	return form
}

// listed follows a list to its end, and returns its addresses.
func (r rig) listed(path string) string {
	r.Helper()
	var addresses []string
	for path != "" {
		var answer pagesAnswer
		reply := r.Get(path, wantJSON)
		r.Want(reply, 200)
		testbed.Must(r, json.Unmarshal([]byte(reply.Body), &answer))
		for _, page := range answer.Pages {
			u, err := url.Parse(page.URL)
			testbed.Must(r, err)
			addresses = append(addresses, u.Hostname()+u.RequestURI())
		}
		path = strings.TrimPrefix(answer.NextURL, r.Front.Frame.URL)
	}
	return strings.Join(addresses, " ")
}

func (r rig) downloaded(path string) string {
	r.Helper()
	reply := r.Get(path)
	r.Want(reply, 200)
	var texts []string
	for line := range strings.Lines(reply.Body) {
		var record export.Record
		testbed.Must(r, json.Unmarshal([]byte(line), &record))
		texts = append(texts, strings.TrimSpace(record.Text))
	}
	return strings.Join(texts, "; ")
}

func TestAnOwnerWhoHasOptedOutListsSearchesAndDownloads(t *testing.T) {
	r := newCrawledRig(t, func(c *config.Config) { c.Crawl.Search = false })
	r.Web.Reply("a.test/odd", 200, `<title>&lt;b>title</title><p>Crème &lt;img src=x> brûlée`, "Content-Type: text/html")
	r.Seed("a.test/odd")
	r.storePages("a.test/b", "a.test/a", "b.test/a")
	list := r.ProveInDNS("a.test") + "/pages"
	testbed.Lacks(t, r.Get(list).Text(), "copy is hidden")
	r.OptOut("a.test")

	r.WantText(r.Get(list), 200, "<b>title", "copy is hidden")
	testbed.Equal(t, "the list", r.listed(list), "a.test/a a.test/b a.test/odd")
	testbed.Equal(t, "the download", r.downloaded(list+".jsonl"), "the text of a.test/a; the text of a.test/b; Crème <img src=x> brûlée")

	found := r.Press(r.Get(list), "Search", url.Values{"q": {"CREME"}})
	r.WantText(found, 200, "Crème <img src=x> brûlée")
	testbed.Lacks(t, found.Body, "<img src=x", "a.test/b")
	testbed.Equal(t, "a search by address", r.listed(list+"?q=odd"), "a.test/odd")
	r.WantText(r.Get(list+"?q=nowhere'+OR+1"), 200, "No stored page has these words")
	r.Want(r.Get(list+"?q=%25", wantJSON), 422, `"search_words"`)
	r.Want(r.Get(list+"?after=%00%ff", wantJSON), 422, `"bad_cursor"`)
}

func TestStoredPagesNeedAProofThatCoversTheSite(t *testing.T) {
	r := newCrawledRig(t, nil)
	r.storePages("a.test/", "shop.a.test/", "b.test/")
	unproved, _ := r.Claim("a.test")
	byFile, byDNS := r.proveByFile("a.test"), r.ProveInDNS("a.test")
	for _, route := range []string{"/pages", "/pages.jsonl"} {
		r.Want(r.Get("/owner/nobody"+route), 404)
		r.Want(r.Get(unproved+route, wantJSON), 403, "owner_expired")
		r.Want(r.Get(byFile+route+"?site=shop.a.test"), 404)
		r.Want(r.Get(byDNS+route+"?site=b.test"), 404)
	}
	testbed.Equal(t, "the subdomain's list", r.listed(byDNS+"/pages?site=shop.a.test"), "shop.a.test/")

	r.WantText(r.Get(byDNS+"/pages?site=new.a.test"), 200, "Stored pages: 0.")

	r.Want(r.Post(unproved, r.ticking("a.test/"), wantJSON), 403)
	r.Want(r.Post(byDNS, r.ticking("a.test/", "b.test/"), wantJSON), 422, "other_site")
	r.Want(r.Post(byFile+"?site=shop.a.test", r.ticking("shop.a.test/"), wantJSON), 404)
	r.Clock.Advance(2 * time.Hour)
	r.Want(r.Post(byFile, r.ticking("a.test/"), wantJSON), 409, checkFirstCode)
	testbed.Equal(t, "exclusions", r.Count("exclusions"), 0)

	r.Clock.Advance(proof.Life)
	r.Want(r.Get(byFile+"/pages.jsonl"), 403)
}

func TestTickedPagesAreDeletedWithTheirVersionsAndNotFetchedAgain(t *testing.T) {
	r := newCrawledRig(t, func(c *config.Config) { c.Crawl.Keep = policy.KeepVersions })
	r.storePages("a.test/", "a.test/old", "a.test/old/kept", "a.test/older")
	r.Web.Page("a.test/old", "a later text")
	r.Clock.Advance(400 * policy.Day)
	r.Crawl()
	link := r.ProveInDNS("a.test")
	testbed.Contains(t, r.downloaded(link+"/pages.jsonl"), "the text of a.test/old; a later text")

	list := r.Get(link + "/pages?q=text")
	r.WantText(list, 200, "Earlier versions that are stored too: 1.")
	r.WantText(r.Press(list, "Delete the ticked", nil), 422, "Tick at least one page.", "a.test/old/kept")
	warning := r.Press(list, "Delete the ticked", r.ticking("a.test/", "a.test/old"))
	r.WantText(warning, 422, "Stored pages that will be deleted: 2.", "will also be excluded")
	testbed.Equal(t, "the search after cancelling", r.Press(warning, "Cancel", nil).Field("q"), "text")
	testbed.Equal(t, "exclusions before confirming", r.Count("exclusions"), 0)

	done := r.Press(warning, "Exclude and delete", nil)
	entries := r.Count("audit")
	testbed.Equal(t, "a second click", r.Press(warning, "Exclude and delete", nil).Header.Get("Location"), done.Header.Get("Location"))
	testbed.Equal(t, "the audit log after it", r.Count("audit"), entries)
	r.WantText(r.Follow(done), 200, "Addresses excluded: 2. DoorstepBot will not fetch", "being deleted: 2.")

	r.Crawl()
	r.WantText(r.Follow(done), 200, "Stored pages deleted: 2.")
	r.Want(r.Get(done.Header.Get("Location"), wantJSON), 200, `"pages_deleted":2`)
	testbed.Equal(t, "versions", r.Count("versions"), 0)
	before := len(r.Web.Requests("a.test"))
	r.Clock.Advance(400 * policy.Day)
	r.Crawl()
	for _, request := range r.Web.Requests("a.test")[before:] {
		if request.Target == "/" || request.Target == "/old" {
			t.Errorf("%s was fetched again", request.Target)
		}
	}
	testbed.Equal(t, "the list", r.listed(r.ProveInDNS("a.test")+"/pages"), "a.test/old/kept a.test/older")
}

func TestTickingAnAddressCoversThatPageHoweverItIsSpelt(t *testing.T) {
	t.Parallel()
	for _, target := range []string{"/", "/a*", "/*", "/a.", "/a)", "/a%2Fb", "/caf%C3%A9", "/%FF", "/?", "//a", "/a;b=c", "/a?utm_source=x", "/a,b.test", "/a%20b?c=d%23e", "/" + strings.Repeat("a/", 1000)} {
		address := "https://www.a.test:8443" + target
		rule, err := pageRule(address)
		testbed.Must(t, err)
		if !rule.Covers(ownSite.Home().At(target)) || rule.Covers(ownSite.Home().At("/other")) {
			t.Errorf("%s gives %s", address, rule)
		}
	}
}

func TestALongListComesInParts(t *testing.T) {
	r := newCrawledRig(t, nil)
	routes := r.storeManyPages(pagesPerPart + 1)
	link := r.ProveInDNS("a.test")
	testbed.Equal(t, "the list", r.listed(link+"/pages"), strings.Join(routes, " "))
	r.WantText(r.Press(r.Get(link+"/pages"), "Show more", nil), 200, routes[pagesPerPart], "Back to the start")
	r.Want(r.Post(link, r.ticking(routes...), wantJSON), 422, "too_many")

	// A search that is out of time says where to go on.
	terms, err := words.ParseQuery("001")
	testbed.Must(t, err)
	query := pages.OwnersQuery{Site: ownSite, Words: terms, MostPages: pagesPerPart, MostAddressBytes: addressBytesPerPart}
	for hits := range 2 {
		part, err := r.Store.Pages.ListForOwner(t.Context(), query)
		testbed.Must(t, err)
		testbed.Equal(t, "hits", len(part.Pages), hits)
		testbed.Equal(t, "where to go on", part.Next, r.Web.URL(routes[hits]))
		query.After = part.Next
	}
}

func TestADownloadLeavesOutWhatIsTakenDownWhileItRuns(t *testing.T) {
	r := newCrawledRig(t, nil)
	routes := r.storeManyPages(pagesPerPart + 1)
	last, err := pageRule(r.Web.URL(routes[pagesPerPart]))
	testbed.Must(t, err)
	count := 0
	for _, err := range r.Store.Pages.Select(t.Context(), pages.Selection{Site: ownSite, ForOwner: true}) {
		testbed.Must(t, err)
		if count == 0 {
			r.decide("privacy", last, cases.Decision{Approve: true, Undo: time.Hour})
		}
		count++
	}
	testbed.Equal(t, "pages", count, pagesPerPart)
}

func TestPagesThatTheSitesRecordHidesAreListedAndDeleted(t *testing.T) {
	r := newCrawledRig(t, nil)
	r.storePages("a.test/a", "a.test/b")
	link := r.ProveInDNS("a.test")
	_, err := r.Store.Exclusions.Exclude(t.Context(), []site.Rule{ownSite.Rule()}, usage.Everything, exclusion.FromDNS, byStaff)
	testbed.Must(t, err)
	r.Want(r.Get(link+"/pages", wantJSON), 200, `"hidden":true`)
	r.Want(r.Post(link, r.ticking("a.test/a"), wantJSON), 303)
	r.Crawl()
	testbed.Equal(t, "the list", r.listed(link+"/pages"), "a.test/b")
}

func TestASiteThatStaffExcludedIsNotSaidToHaveNoPages(t *testing.T) {
	r := newCrawledRig(t, nil)
	r.storePages("a.test/")
	link := r.ProveInDNS("a.test")
	testbed.Must(t, r.Store.Exclusions.HoldSite(t.Context(), ownSite, byStaff))
	r.Want(r.Get(link+"/pages", wantJSON), 200, `"listed":false,"pages":[]`)
	r.Want(r.Get(link+"/pages.jsonl", wantJSON), 409, "not_listed")
}

func TestWithoutTheBuiltInCrawlerThereIsNoListOfPages(t *testing.T) {
	r := newRig(t, func(c *config.Config) { c.Bot.Crawler = policy.Own })
	link := r.ProveInDNS("a.test")
	testbed.Lacks(t, r.Get(link).Body, "/pages")
	r.Want(r.Get(link+"/pages"), 404)
	r.Want(r.Get(link+"/pages.jsonl"), 404)
}

func TestPagesBeingDeletedAreNotOfferedAgain(t *testing.T) {
	r := newCrawledRig(t, nil)
	r.storePages("a.test/a", "a.test/b")
	link := r.ProveInDNS("a.test")
	r.Want(r.Post(link, r.ticking("a.test/a"), wantJSON), 303)
	testbed.Equal(t, "the list", r.listed(link+"/pages"), "a.test/b")
	r.WantText(r.Follow(r.Post(link, r.ticking("a.test/b"), wantJSON)), 200, "being deleted: 1.", "There are no more.")
}

func TestAPastedAddressFindsItsPage(t *testing.T) {
	r := newCrawledRig(t, nil)
	r.storePages("a.test/cake", "a.test/bread")
	list := r.ProveInDNS("a.test") + "/pages?q="
	for _, typed := range []string{"https://a.test/cake", "www.a.test/cake", "http://www.a.test/cake#top"} {
		testbed.Equal(t, typed, r.listed(list+url.QueryEscape(typed)), "a.test/cake")
	}
}

func TestAnyOfManyDeletionsCanBeLiftedAndTheyHideNoOptOut(t *testing.T) {
	r := newCrawledRig(t, nil)
	link := r.ProveInDNS("a.test")
	var routes []string
	for i := range reports.MaxPathsListed + 1 {
		routes = append(routes, fmt.Sprintf("a.test/%03d", i))
	}
	for some := range slices.Chunk(routes, pagesPerPart) {
		r.Want(r.Post(link, r.ticking(some...), wantJSON), 303)
	}
	r.Want(r.Post("/opt-out", url.Values{"site": {"a.test/shop"}, "scope": {"prefix"}}, wantJSON), 200)
	r.Want(r.Get(link), 200, `name="rule_path" value="/shop"`)

	last := fmt.Sprintf("/%03d", reports.MaxPathsListed)
	button := `name="rule_path" value="` + last + `"`
	testbed.Lacks(t, r.Get(link).Body, button)
	r.Want(r.Get(link+"?why="+last), 200, button)
	r.Want(r.Post(link, url.Values{"action": {"lift"}, "scope": {"url"}, "rule_path": {last}}), 303)
	testbed.Lacks(t, r.Get(link+"?why="+last).Body, button)
}

func TestADeletedHomePageDoesNotKeepItsSiteExcluded(t *testing.T) {
	r := newCrawledRig(t, nil)
	link := r.ProveInDNS("a.test")
	r.Want(r.Post(link, r.ticking("a.test/"), wantJSON), 303)
	r.OptOut("a.test")
	r.WantText(r.Follow(r.Post(link, url.Values{"action": {"lift"}, "scope": {"site"}})), 200, "a.test is no longer excluded")
}
