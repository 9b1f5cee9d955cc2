package crawl

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/internal/domain/robots"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
)

// purpose decides which of a site's rules a request must wait for and obey.
type purpose int

const (
	forPage   purpose = iota // robots.txt and tdmrep.json
	forFile                  // robots.txt
	forRobots                // none
)

// order is a request that a visit would like to send.
type order struct {
	purpose        purpose
	url            site.URL
	etag, modified []byte
	lastFetched    time.Time // zero unless this is a revisit
	// relayed is a guest's own request, of which any answer is read.
	relayed *http.Request
	// read takes what is wanted of a successful answer's body. Its error is our failure, never the site's.
	read func(ctx context.Context, a *answer, encoded io.Reader) error
}

// hindrance is why a request was not sent. It is no failure.
type hindrance int

const (
	unhindered hindrance = iota
	resting              // the answer's rest says why
	excluded
	notPublic
	anonymous // the bot page is not configured
	robotsUnread
	tdmRepUnread
	disallowed // the answer's rule says why
)

// answer is what came of an order. Its response is nil when none came.
type answer struct {
	hindrance hindrance
	rest      store.Rest
	rule      robots.Line

	*fetch.Response
	content
	log        store.Fetch
	retryAfter time.Duration
	trouble    error // why no response came
}

// failed reports whether the site seems to be in trouble or asks for a rest.
func (a answer) failed() bool {
	return a.Response == nil || isTrouble(a.Status)
}

// isTrouble takes 0 for no answer.
func isTrouble(status int) bool {
	return status == 0 || status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

// request is the only way that a visit reaches the gate. It obeys robots.txt,
// waits for the site's turn and afterwards moves its pace on. With an error or
// a hindrance, nothing was sent.
func (v *visit) request(ctx context.Context, o order) (answer, error) {
	a, err := v.consultRules(ctx, o)
	if err != nil || a.hindrance != unhindered {
		return a, err
	}
	rest, err := v.awaitTurn(ctx)
	if err != nil {
		return answer{}, err
	}
	if rest.Reason != store.WaitNone {
		return answer{hindrance: resting, rest: rest}, nil
	}
	return v.send(ctx, o)
}

func (v *visit) consultRules(ctx context.Context, o order) (answer, error) {
	if o.purpose == forRobots {
		return answer{}, nil
	}
	if err := v.loadRules(ctx, o.url); err != nil {
		return answer{}, err
	}
	if !v.rulesAreFresh() {
		return v.unlessExcluded(ctx, o.url, robotsUnread)
	}
	verdict := v.checkRules(o.url)
	switch {
	case !verdict.Allowed:
		return answer{hindrance: disallowed, rule: verdict.Line}, nil
	case o.purpose == forPage && v.needsTDMRep(o.lastFetched):
		return v.unlessExcluded(ctx, o.url, tdmRepUnread)
	}
	return answer{}, nil
}

// unlessExcluded keeps an excluded URL from being the reason to ask for its origin's rules.
func (v *visit) unlessExcluded(ctx context.Context, u site.URL, otherwise hindrance) (answer, error) {
	isExcluded, err := v.sender.exclusions.Excluded(ctx, u)
	if isExcluded {
		return answer{hindrance: excluded}, err
	}
	return answer{hindrance: otherwise}, err
}

func (v *visit) send(ctx context.Context, o order) (answer, error) {
	var a answer
	var ourFailure error
	request := v.fetchRequest(o)
	request.Read = func(response *fetch.Response, body io.Reader) {
		a.Response = response
		if response.Status/100 == 2 || o.relayed != nil {
			ourFailure = o.read(ctx, &a, countedBody{body, &v.progress})
		}
	}
	v.progress.begin()
	response, err := v.session.Get(ctx, request)
	v.progress.end()
	v.returnAddress(ctx)
	_, attempted := errors.AsType[*fetch.NetworkError](err)
	if err != nil && !attempted {
		return v.refusedBy(err)
	}
	// Neither a guest that hangs up nor a broken error page may make us forget a Retry-After.
	if o.relayed != nil && a.Response != nil && (ctx.Err() != nil || a.Status >= 300) {
		response = a.Response
	}
	a.Response, a.trouble = response, err
	a.log = store.Fetch{At: v.store.Now(), URL: o.url, Outcome: store.Failed, Bot: v.sender.name, Uses: v.sender.uses}
	switch {
	case ourFailure != nil:
		v.notices.Warn(ctx, "a response could not be read to its end", ourFailure)
		a.Response, a.log.Outcome = nil, store.Interrupted
	case response != nil:
		a.log.Status, a.log.Bytes, a.log.Took = response.Status, response.Bytes, response.Took
	case ctx.Err() != nil:
		a.log.Outcome = store.Interrupted
	default:
		v.Log.Debug("request failed", "url", o.url.String(), "error", err)
	}
	v.movePaceOn(&a)
	return a, nil
}

func (v *visit) fetchRequest(o order) fetch.Request {
	request := fetch.Request{
		URL: o.url, ETag: o.etag, Modified: o.modified, Accept: "*/*",
		Relayed: o.relayed, UserAgent: v.sender.userAgent, Sign: v.Sign, Timeout: v.Policy.Crawl.Timeout.Std(),
	}
	if o.purpose != forPage {
		return request
	}
	request.Accept = "text/html, application/xhtml+xml, application/xml;q=0.9, */*;q=0.1"
	if v.isReserved(o.url) {
		request.ETag, request.Modified = nil, nil // only the whole page shows whether it still overrides the reservation
	}
	return request
}

// refusedBy tells the gate's refusals from failures.
func (v *visit) refusedBy(err error) (answer, error) {
	switch {
	case errors.Is(err, fetch.ErrExcluded):
		return answer{hindrance: excluded}, nil
	case errors.Is(err, fetch.ErrNotPublic):
		return answer{hindrance: notPublic}, nil
	case errors.Is(err, fetch.ErrAnonymous):
		return answer{hindrance: anonymous}, nil
	case errors.Is(err, errLineFull):
		return answer{hindrance: resting, rest: store.Rest{Until: v.appointment, Reason: store.WaitPace}}, nil
	}
	return answer{}, err
}
