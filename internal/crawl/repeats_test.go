package crawl

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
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
		"a short counter":  {func(name string) string { return fmt.Sprint("/", name, "?v=", counter.Add(1)) }, 9, 4},
		"an unknown name":  {func(name string) string { return "/" + name + "?lang=en&visit=" + rand.Text() }, 10, 5},
		"behind semicolon": {func(name string) string { return "/" + name + ";s=" + rand.Text() }, 9, 4},
		"in the path":      {func(name string) string { return "/(S(" + rand.Text() + "))/" + name }, 14, 4},
		"a growing path":   {func(name string) string { return name + "/" + name }, 35, 34},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.servePages([]string{"a", "b", "c", "d"}, c.link)
			r.seed("a.test/a")
			r.run()
			texts := map[string]bool{}
			for _, page := range r.pages() {
				texts[page.Text] = true
			}
			if requests, stored := len(r.Requests()), len(r.pages()); requests > c.mostRequests || stored > c.mostStored || len(texts) != 4 {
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
		fmt.Fprint(w, testbed.HTML(text, numbered("/item?sid=%d", 10)...))
	})
	r.seed("a.test/")
	r.run()
	testbed.Equal(t, "kept pages", len(r.pages()), 11)
}

func TestASiteThatInsistsOnASessionIsRead(t *testing.T) {
	r := newRig(t)
	r.Handle("a.test/", func(w http.ResponseWriter, request *http.Request) {
		if request.URL.RawQuery == "" {
			http.Redirect(w, request, "/?PHPSESSID=1", http.StatusFound)
			return
		}
		fmt.Fprint(w, testbed.HTML("home"))
	})
	r.seed("a.test/")
	r.run()
	r.wantKept("a.test/?PHPSESSID=1")
}
