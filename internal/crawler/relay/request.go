package relay

import (
	"net/http"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/visit"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

// proxiedRequest is another crawler's request, from its arrival to its answer.
type proxiedRequest struct {
	http    *http.Request
	url     site.URL
	bot     *visit.Bot
	arrived time.Time
	// results gets exactly one, from whoever took the request out of its queue.
	results chan result

	// putOff is a wait of its own, beside the site's. The relay's mutex guards it.
	putOff frontier.Rest
}

// result is a response or an error.
type result struct {
	response *http.Response
	err      error
	wasSent  bool
}

func (req *proxiedRequest) deadline() time.Time { return req.arrived.Add(LongestWait + waitSlack) }

func (req *proxiedRequest) asksForRobots() bool {
	isRead := req.http.Method == http.MethodGet || req.http.Method == http.MethodHead
	return isRead && req.url.Target == visit.RobotsPath
}
