package crawl

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/store"
)

// This much of the end of a body waits until its request is in the site's history.
// An answer that was excluded meanwhile is thus never complete.
const tailBytes = 32 << 10

var errCutOff = errors.New("the exchange was cut off; the crawler may have sent or read too slowly")

// passOn streams all but the tail of a body. The session reports any failure of the site's.
func (p *passage) passOn(ctx context.Context, a *answer, body io.Reader) error {
	defer context.AfterFunc(p.guest.request.Context(), p.hangUp)()
	p.response, p.wasSent = a.Response, true
	if a.Status == http.StatusNotModified || a.Status == http.StatusNoContent {
		return nil // whatever length they announce
	}
	length := a.Length
	if p.guest.request.Method == http.MethodHead {
		length = 0
	}
	if length < 0 || length > tailBytes {
		start := body
		if length > 0 {
			start = io.LimitReader(body, length-tailBytes)
		}
		if !p.streamStart(ctx, start) {
			p.response = nil
			return nil
		}
	}
	tail := bytes.NewBuffer(make([]byte, 0, min(max(length, 0), tailBytes)+bytes.MinRead))
	_, _ = tail.ReadFrom(io.LimitReader(body, tailBytes+1))
	p.tail = tail.Bytes()
	return nil
}

// streamStart reports whether all of it was passed on.
func (p *passage) streamStart(ctx context.Context, start io.Reader) bool {
	if !p.mayPassOn(ctx) {
		return false
	}
	reader, writer := io.Pipe()
	defer context.AfterFunc(ctx, func() { _ = writer.CloseWithError(errCutOff) })()
	p.stream = writer
	p.deliverWith(reader)
	_, err := io.Copy(&download{passage: p, ctx: ctx, began: time.Now()}, start)
	return err == nil
}

func (p *passage) mayPassOn(ctx context.Context) bool {
	isExcluded, err := p.guest.sender.exclusions.Excluded(ctx, p.guest.url)
	return err == nil && !isExcluded
}

// complete lets go of the tail, if the whole answer came and may be kept.
func (p *passage) complete(a answer) {
	switch {
	case a.log.Outcome == store.Excluded:
		p.end(fetch.ErrExcluded)
	case errors.Is(a.trouble, context.Canceled), a.trouble == nil && p.response == nil:
		p.end(cmp.Or(context.Cause(p.guest.request.Context()), error(&fetch.NetworkError{Cause: errCutOff})))
	case a.trouble != nil:
		p.end(a.trouble)
	case p.stream == nil:
		p.deliverWith(io.NopCloser(bytes.NewReader(p.tail)))
	default:
		stream := p.stream
		p.stream = nil
		p.host.line.doneServing()
		// The site need not wait for a slow reader.
		go func() {
			_, _ = stream.Write(p.tail)
			_ = stream.Close()
		}()
	}
}

// deliverWith copies the headers, since the visit still reads them.
func (p *passage) deliverWith(body io.ReadCloser) {
	response := &http.Response{StatusCode: p.response.Status, Header: p.response.Header.Clone(), ContentLength: p.response.Length, Body: body}
	p.deliver(delivery{response: response})
}

func (p *passage) patience() time.Duration { return p.host.visit.Policy.Crawl.Timeout.Std() }

// download writes to the guest. One that stops reading must not keep the site for itself.
type download struct {
	passage *passage
	ctx     context.Context
	began   time.Time
}

func (d *download) Write(part []byte) (int, error) {
	p := d.passage
	// Without a length there is no tail to hold back, and any part may be the last.
	if p.response.Length < 0 && !p.mayPassOn(d.ctx) {
		return 0, errCutOff
	}
	// Other sites at the address have waited as long as they would for any answer.
	if time.Since(d.began) > p.patience() {
		p.host.visit.returnAddress(d.ctx)
	}
	defer time.AfterFunc(p.patience(), p.hangUp).Stop()
	return p.stream.Write(part)
}

// upload reads from the guest. Hanging up keeps a failure of the guest's from counting against the site.
type upload struct {
	io.ReadCloser
	// patience is for the whole of it, from the first read.
	patience time.Duration
	deadline time.Time
	hangUp   context.CancelFunc
}

func (u *upload) Read(into []byte) (int, error) {
	if u.deadline.IsZero() {
		u.deadline = time.Now().Add(u.patience)
	}
	defer time.AfterFunc(time.Until(u.deadline), u.hangUp).Stop()
	read, err := u.ReadCloser.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		u.hangUp()
	}
	return read, err
}
