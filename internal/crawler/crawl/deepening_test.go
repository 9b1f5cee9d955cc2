package crawl_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

// serveChain makes each page link to one that is a step deeper, and answer 304 whenever it is asked whether it has changed.
func (r *rig) serveChain(host string) {
	r.Robots(host, "")
	r.Handle(host+"/*", func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("ETag", `"1"`)
		if request.Header.Get("If-None-Match") != "" {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		fmt.Fprint(w, testbed.HTML(request.URL.Path, request.URL.Path+"x"))
	})
}

func TestARaisedDepthDeepensUnchangedPages(t *testing.T) {
	r := newRig(t)
	r.Crawl.MaxDepth = 1
	r.serveChain("a.test")
	r.serveChain("b.test")
	r.Seed("a.test/")
	r.SeedWith(frontier.Seed{URL: r.Address("b.test/"), MaxDepth: 0})
	r.RunOnce()
	r.Crawl.MaxDepth = 3
	r.SeedWith(frontier.Seed{URL: r.Address("b.test/"), MaxDepth: 2})
	counts := r.RunAfter(31 * day)
	r.WantKept("a.test/", "a.test/x", "a.test/xx", "a.test/xxx", "b.test/", "b.test/x", "b.test/xx")
	testbed.Equal(t, "pages that were only asked about", counts.Outcomes[frontier.Unchanged], 1)
}
