package crawl

import (
	"net/http"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
)

// guest is another crawler's request, from its arrival to its answer.
type guest struct {
	request *http.Request
	url     site.URL
	sender  *Sender
	arrived time.Time
	// deliveries gets exactly one, from whoever took the guest out of its line.
	deliveries chan delivery

	// putOff is a wait of its own, beside the site's. The relay's mutex guards it.
	putOff store.Rest
}

// delivery is a response or an error.
type delivery struct {
	response *http.Response
	err      error
	wasSent  bool
}

func newGuest(request *http.Request, u site.URL, sender *Sender, now time.Time) *guest {
	// The store's times have no fractions of a millisecond.
	return &guest{request: request, url: u, sender: sender, arrived: now.Truncate(time.Millisecond), deliveries: make(chan delivery, 1)}
}

func (g *guest) deadline() time.Time { return g.arrived.Add(LongestWait + waitSlack) }

func (g *guest) asksForRobots() bool {
	return g.url.Target == robotsPath && (g.request.Method == http.MethodGet || g.request.Method == http.MethodHead)
}
