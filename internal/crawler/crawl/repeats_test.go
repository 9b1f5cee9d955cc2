package crawl_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/internal/testbed/crawltest"
)

// servePages gives each name a page that links to all the others.
func (r *rig) servePages(names []string, link func(name string) string) {
	r.Robots("a.test", "")
	r.Handle("a.test/*", func(w http.ResponseWriter, request *http.Request) {
		own, _, _ := strings.Cut(path.Base(request.URL.Path), ";")
		var links []string
		for _, name := range names {
			if name != own {
				links = append(links, link(name))
			}
		}
		fmt.Fprint(w, testbed.HTML("page "+own, links...))
	})
}

func TestOnePageUnderEndlessAddresses(t *testing.T) {
	var counter atomic.Int64
	for name, c := range map[string]struct {
		link                     func(name string) string
		mostRequests, mostStored int
	}{
		"sid":              {func(name string) string { return "/" + name + "?sid=" + rand.Text() }, 5, 4},
		"jsessionid":       {func(name string) string { return "/" + name + ";jsessionid=" + rand.Text() }, 5, 4},
		"tracking":         {func(name string) string { return fmt.Sprint("/", name, "?utm_content=", counter.Add(1)) }, 5, 4},
		"a short counter":  {func(name string) string { return fmt.Sprint("/", name, "?v=", counter.Add(1)) }, 11, 7},
		"an unknown name":  {func(name string) string { return "/" + name + "?lang=en&visit=" + rand.Text() }, 12, 5},
		"behind semicolon": {func(name string) string { return "/" + name + ";s=" + rand.Text() }, 10, 4},
		"a bare number":    {func(name string) string { return fmt.Sprint("/", name, "?", 1767225600+counter.Add(1)) }, 14, 4},
		"in the path":      {func(name string) string { return "/(S(" + rand.Text() + "))/" + name }, 14, 4},
		"a growing path":   {func(name string) string { return name + "/" + name }, 35, 34},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.servePages([]string{"a", "b", "c", "d"}, c.link)
			r.Seed("a.test/a")
			r.RunOnce()
			texts := map[string]bool{}
			for _, page := range r.Pages() {
				texts[page.Text] = true
			}
			if requests, stored := len(r.Requests()), len(r.Pages()); requests > c.mostRequests || stored > c.mostStored || len(texts) != 4 {
				t.Errorf("%d requests, %d pages, %d texts: %.600s", requests, stored, len(texts), r.Paths())
			}
		})
	}
}

func TestAParameterThatNamesThePageIsNotTakenForASession(t *testing.T) {
	r := newRig(t)
	r.Robots("a.test", "")
	r.Handle("a.test/*", func(w http.ResponseWriter, request *http.Request) {
		text := "item " + request.URL.RawQuery
		if id := request.URL.Query().Get("sid"); id == "0" || id == "1" || id == "2" {
			text = "no such item"
		}
		fmt.Fprint(w, testbed.HTML(text, crawltest.Numbered("/item?sid=%d", 10)...))
	})
	r.Seed("a.test/")
	r.RunOnce()
	testbed.Equal(t, "kept pages", len(r.Pages()), 11)
}

func TestASiteThatInsistsOnASessionIsRead(t *testing.T) {
	r := newRig(t)
	r.Handle("a.test/", func(w http.ResponseWriter, request *http.Request) {
		if request.URL.RawQuery == "" {
			http.Redirect(w, request, fmt.Sprint("/?PHPSESSID=", len(r.Requests())), http.StatusFound)
			return
		}
		fmt.Fprint(w, testbed.HTML("home"))
	})
	r.Seed("a.test/")
	r.RunOnce()
	r.WantKept("a.test/?PHPSESSID=2")
	r.RunAfter(31 * day)
	testbed.Equal(t, "pages after a second session", len(r.Pages()), 1)
}

func TestPagesThatOnlyLookRepeatedAreNotLost(t *testing.T) {
	for name, c := range map[string]struct {
		serve func(target string, number int) (text string, links []string)
		last  string
	}{
		"missing items in a chain": {func(_ string, number int) (string, []string) {
			text := map[bool]string{true: "removed", false: fmt.Sprint("item ", number)}[number == 1 || number == 2]
			return text, []string{fmt.Sprint("/item?id=", number+1), fmt.Sprint("/buy?id=", number+1)}
		}, "/item?id=5"},
		"lists of pictures": {func(target string, number int) (string, []string) {
			if !strings.HasPrefix(target, "/list") {
				return target, crawltest.Numbered("/list?page=%d", 5)
			}
			return "photos", crawltest.Numbered(fmt.Sprint("/photo/1000000", number, "%d"), 3)
		}, "/photo/100000042"},
		"a chain of cursors": {func(target string, number int) (string, []string) {
			if strings.HasPrefix(target, "/product") {
				return target, nil
			}
			next := max(number, 10000000) + 1
			return "products", []string{fmt.Sprint("/product/", next), fmt.Sprint("/?after=", next)}
		}, "/product/10000004"},
		"editions with one index": {func(target string, _ int) (string, []string) {
			edition, page := path.Split(target)
			switch page {
			case "":
				return "home", crawltest.Numbered("/docs/2024010%d/index", 7)
			case "index":
				return "contents", []string{edition + "index", edition + "api"}
			}
			return target, nil
		}, "/docs/20240106/api"},
		"short IDs beside a slug": {func(target string, _ int) (string, []string) {
			return target, crawltest.Numbered("/story-%[1]d?sid=50%[1]d", 4)
		}, "/story-3?sid=503"},
		"IDs named like sessions": {func(target string, _ int) (string, []string) {
			return target, []string{"/talk?session_id=keynote", "/story?sid=2024010112345678", "/story?sid=2024010212345678", "/about"}
		}, "/story?sid=2024010212345678"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Robots("a.test", "")
			r.Handle("a.test/*", func(w http.ResponseWriter, request *http.Request) {
				_, value, _ := strings.Cut(request.URL.RawQuery, "=")
				number, _ := strconv.Atoi(value)
				text, links := c.serve(request.RequestURI, number)
				fmt.Fprint(w, testbed.HTML(text, links...))
			})
			r.Seed("a.test/")
			r.RunOnce()
			testbed.Equal(t, "requests for "+c.last, r.Asked("a.test", c.last), 1)
		})
	}
}
