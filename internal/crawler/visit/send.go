package visit

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

// Kind decides which of an origin's rules Send checks.
type Kind int

// The kinds of request.
const (
	Page      Kind = iota // robots.txt, and the other files that the bot needs
	File                  // robots.txt
	Unchecked             // none: it is for robots.txt, or has just passed CheckRobotsAsSpelt
	siteFile              // robots.txt, since it is for one of the other files
)

// Request is what a client would like to send.
type Request struct {
	Kind           Kind
	URL            site.URL
	ETag, Modified []byte
	// LastFetched is zero unless this is a revisit.
	LastFetched time.Time
	// Forward, if set, gives the method, headers and body. It is withdrawn if its context ends before it is sent.
	Forward *http.Request
	// Read takes what is wanted of the body of a 2xx answer, or of any answer to Forward.
	// Its error is our failure, never the site's.
	Read func(ctx context.Context, a *Answer, encoded io.Reader) error
}

// Send is the only way to the gate. It obeys the origin's rules, waits for the site's turn if that is near,
// and afterwards moves the pace on. With an error or a SkipReason, nothing was sent.
func (v *Visit) Send(ctx context.Context, request Request) (Answer, error) {
	a, err := v.consultRules(ctx, request)
	if err != nil || a.Skip != NotSkipped {
		return a, err
	}
	rest, err := v.awaitTurn(ctx)
	if err != nil {
		return Answer{}, err
	}
	if rest.Reason != frontier.WaitNone {
		return Answer{Skip: Resting, Rest: rest}, nil
	}
	v.forward = request.Forward
	if request.Forward != nil {
		v.dropLargeRules()
	}
	return v.exchange(ctx, request)
}

func (v *Visit) consultRules(ctx context.Context, request Request) (Answer, error) {
	if request.Kind == Unchecked {
		return Answer{}, nil
	}
	if err := v.LoadRules(ctx, request.URL); err != nil {
		return Answer{}, err
	}
	if !v.rulesAreFreshFor(request.Kind) {
		return v.unlessExcluded(ctx, request.URL, RobotsUnread)
	}
	verdict := v.CheckRobots(request.URL)
	if !verdict.Allowed {
		return Answer{Skip: Disallowed, disallowedBy: verdict.Line}, nil
	}
	if request.Kind == Page && len(v.DueFiles(request.LastFetched)) > 0 {
		return v.unlessExcluded(ctx, request.URL, FilesUnread)
	}
	return Answer{}, nil
}

// unlessExcluded keeps an excluded URL from being the reason to ask for its origin's rules.
func (v *Visit) unlessExcluded(ctx context.Context, u site.URL, otherwise SkipReason) (Answer, error) {
	isExcluded, err := v.bot.Excluded(ctx, u)
	if isExcluded {
		return Answer{Skip: Excluded}, err
	}
	return Answer{Skip: otherwise}, err
}

func (v *Visit) exchange(ctx context.Context, request Request) (Answer, error) {
	var a Answer
	var ourFailure error
	outgoing := v.gateRequest(request)
	outgoing.Read = func(response *fetch.Response, body io.Reader) {
		a.Response = response
		if response.Status/100 == 2 || request.Forward != nil {
			ourFailure = request.Read(ctx, &a, body)
		}
	}
	response, err := v.session.Get(ctx, outgoing)
	v.ReturnAddress(ctx)
	_, attempted := errors.AsType[*fetch.NetworkError](err)
	if err != nil && !attempted {
		return notSent(err)
	}
	// Neither hanging up on a forwarded request nor a broken error page may make us forget a Retry-After.
	if request.Forward != nil && a.Response != nil && (ctx.Err() != nil || a.Status >= 300) {
		response = a.Response
	}
	a.Response, a.NetworkError = response, err
	a.Log = frontier.Fetch{At: v.store.Now(), URL: request.URL, Outcome: frontier.Failed, Bot: v.bot.Name, Uses: v.bot.Uses}
	a.Log.IsHeldBack = errors.Is(err, proof.ErrRecordUnknown)
	switch {
	case ourFailure != nil:
		v.visitor.Warnings.Warn(ctx, "a response could not be read to its end", ourFailure)
		a.Response = nil
		a.Log.Outcome = frontier.Interrupted
	case response != nil:
		a.Log.Status, a.Log.Bytes, a.Log.Took = response.Status, response.Bytes, response.Took
	case ctx.Err() != nil:
		a.Log.Outcome = frontier.Interrupted
	default:
		v.visitor.Log.Debug("request failed", "url", request.URL.String(), "error", err)
	}
	v.movePaceOn(&a)
	return a, nil
}

func (v *Visit) gateRequest(request Request) fetch.Request {
	outgoing := fetch.Request{
		URL:       request.URL,
		ETag:      request.ETag,
		Modified:  request.Modified,
		Forward:   request.Forward,
		Accept:    "*/*",
		UserAgent: v.bot.userAgent,
		Sign:      v.visitor.Sign,
		Timeout:   v.policy.Crawl.Timeout.Std(),
	}
	if request.Kind != Page {
		return outgoing
	}
	outgoing.Accept = "text/html, application/xhtml+xml, application/xml;q=0.9, */*;q=0.1"
	if v.isOverridable(request.URL) {
		// Only the whole page shows whether it still overrides the reservation.
		outgoing.ETag, outgoing.Modified = nil, nil
	}
	return outgoing
}

// notSent turns the gate's "no" into a skipped answer, and passes a failure on.
func notSent(err error) (Answer, error) {
	if busy, ok := errors.AsType[addressBusyError](err); ok {
		return Answer{Skip: AddressBusy, Rest: frontier.Rest{Until: busy.retryAt, Reason: frontier.WaitPace}}, nil
	}
	for reason, gateError := range gateErrors {
		if errors.Is(err, gateError) {
			return Answer{Skip: reason}, nil
		}
	}
	return Answer{}, err
}
