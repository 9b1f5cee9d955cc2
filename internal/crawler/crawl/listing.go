package crawl

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"

	"github.com/doorstep-bot/doorstep/internal/crawler/extract"
	"github.com/doorstep-bot/doorstep/store"
)

// Each entry of a listing stands for some markup besides its address.
const markupPerEntry = 16

// listingReader queues the addresses of a sitemap or feed while it arrives, so
// that a file of any size takes the memory of a few hundred of them.
type listingReader struct {
	*visit
	answer *answer
	entry  store.Entry
	found  *store.Discovery
	limit  int64

	body       io.Reader
	hasBytes   bool
	room       linkRoom
	ourFailure error
}

func (r *listingReader) read(ctx context.Context, body io.Reader) error {
	r.body, r.room = body, roomForLinks(0)
	noFollow := r.headerDirectives(r.answer.Header, extract.Directives{}).NoFollow
	digest := sha256.New()
	listing := extract.Listing{URL: r.entry.URL, Limit: r.limit}
	listing.Found = func(entry extract.Entry) error {
		digest.Write([]byte(entry.Address + "\n"))
		if noFollow {
			return nil
		}
		return r.queue(ctx, entry)
	}
	r.loans.takeCore()
	fault := listing.Read(r)
	r.loans.core.giveBack()
	r.answer.kind, r.answer.digest = r.kindAfter(fault), digest.Sum(nil)
	return r.ourFailure
}

// Read lets other visits compute while this one waits for the site.
func (r *listingReader) Read(into []byte) (read int, err error) {
	err = r.loans.withoutCore(func() error {
		read, err = r.body.Read(into)
		return err
	})
	r.hasBytes = r.hasBytes || read > 0
	return read, err
}

func (r *listingReader) wait(work func() error) error {
	r.ourFailure = r.loans.withoutCore(work)
	return r.ourFailure
}

func (r *listingReader) kindAfter(fault error) fileKind {
	switch {
	case fault == nil:
		return listingFile
	case errors.Is(fault, extract.ErrNotListing) && r.hasBytes && !r.wasExpected():
		return otherFile
	}
	return unreadableFile
}

// queue gives a site's own entries the depth of the listing itself. Nested indexes are bounded like redirects.
func (r *listingReader) queue(ctx context.Context, entry extract.Entry) error {
	if entry.IsSitemap && r.entry.Hops >= r.Policy.Crawl.MaxRedirects {
		return nil
	}
	r.room.earn(len(entry.Address)+markupPerEntry, int(r.answer.Bytes))
	u, ok := r.room.resolve(entry.Base, entry.Address)
	if !ok {
		return nil
	}
	place := linkFrom(r.entry, store.AsEntry)
	// One that turned up as a page costs depth, or a chain of them would never end.
	if u.Site == r.entry.URL.Site && r.wasExpected() {
		place.Depth = r.entry.Depth
	}
	if entry.IsSitemap {
		place.Listing, place.Hops = true, r.entry.Hops+1
	}
	r.find(r.found, r.plain(u), place)
	if len(r.found.Links) <= store.LinksPerStep {
		return nil
	}
	return r.wait(func() error { return r.queueAhead(ctx, r.entry.URL, r.found) })
}

// wasExpected is false of a listing that turned up where a page was linked.
func (r *listingReader) wasExpected() bool { return r.entry.Listing || r.entry.IsStart() }
