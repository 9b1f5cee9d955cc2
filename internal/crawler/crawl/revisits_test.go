package crawl_test

import (
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

func TestPromiseRevisit(t *testing.T) {
	for name, c := range map[string]struct {
		changes bool
		days    []time.Duration
	}{"changing": {true, []time.Duration{8, 4, 2, 2}}, "steady": {false, []time.Duration{8, 16, 20, 20}}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Crawl.MinRevisit, r.Crawl.Revisit, r.Crawl.MaxRevisit = policy.Duration(2*day), policy.Duration(8*day), policy.Duration(20*day)
			r.Handle("a.test/", func(w http.ResponseWriter, _ *http.Request) {
				_, _ = io.WriteString(w, testbed.HTML(map[bool]string{true: fmt.Sprint(len(r.Requests())), false: "same"}[c.changes]))
			})
			r.Seed("a.test/")
			r.RunOnce()
			for _, days := range c.days {
				r.WantNextAfter(days * day)
			}
		})
	}
}

// Field fault conditional-get-ineffective.
func TestPromiseValidators(t *testing.T) {
	r := newRig(t)
	const tag, date = `W/"v1é"`, "Tuesday, 01-Jan-19 10:00:00 GMT"
	for path, body := range map[string]string{"/feed.xml": `<?xml version="1.0"?><rss/>`, "/page": testbed.HTML("text")} {
		r.Handle("a.test"+path, func(w http.ResponseWriter, request *http.Request) {
			if request.Header.Get("If-None-Match") == tag && request.Header.Get("If-Modified-Since") == date {
				w.WriteHeader(http.StatusNotModified)
				return
			}
			w.Header().Set("ETag", tag)
			w.Header().Set("Last-Modified", date)
			_, _ = io.WriteString(w, body)
		})
		r.Seed("a.test" + path)
	}
	r.RunOnce()
	testbed.Equal(t, "304s on the second poll", r.RunAfter(200 * day).Outcomes[frontier.Unchanged], 2)
	testbed.Equal(t, "304s on the third", r.RunAfter(200 * day).Outcomes[frontier.Unchanged], 2)
	r.WantKept("a.test/page")
}
