package crawl

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/extract"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
)

const maxValidatorBytes = 1024

func (v *visit) fetchEntry(ctx context.Context, before store.Entry) (*store.Step, error) {
	step := &store.Step{Found: v.newDiscovery(), Archive: v.Policy.Crawl.Archives()}
	read := func(ctx context.Context, a *answer, encoded io.Reader) error {
		return v.readEntry(ctx, a, encoded, before, &step.Found)
	}
	a, err := v.request(ctx, order{purpose: forPage, url: before.URL, etag: before.ETag, modified: before.Modified, lastFetched: lastFetched(before), read: read})
	if err != nil {
		return nil, err
	}
	if a.hindrance != unhindered {
		return v.overcome(ctx, before, a)
	}
	step.Fetch, step.UsedOrigin = &a.log, v.rules.use()
	if step.UsedOrigin != "" || before.Seeded {
		v.findSitemaps(&step.Found, before)
	}
	entry := before
	entry.TriedAt, entry.Status = a.log.At, a.log.Status
	v.loans.compute(func() {
		if a.kind == htmlFile && !a.failed() {
			a.document = new(extract.HTML(a.body, a.Header.Get("Content-Type"), v.names))
		}
		entry.Cause = a.cause()
	})
	switch {
	case a.log.Outcome == store.Interrupted:
	case a.failed():
		step.Entry = v.failedEntry(entry)
	case entry.Cause.IsRefusal():
		v.settleRefusal(step, before, entry)
	default:
		v.noteNormalAnswer()
		v.accept(ctx, step, entry, a)
	}
	return v.restIfLong(step), nil
}

// lastFetched is zero unless this is a revisit. After a failure it errs early, which at worst saves a reading of tdmrep.json.
func lastFetched(entry store.Entry) time.Time {
	switch {
	case entry.Revisit == 0:
		return time.Time{}
	case entry.Cause == "" && !entry.TriedAt.IsZero():
		return entry.TriedAt
	}
	return entry.DueAt.Add(-entry.Revisit - time.Millisecond) // as settle worked out the date
}

func (v *visit) accept(ctx context.Context, step *store.Step, entry store.Entry, a answer) {
	firstLink := len(step.Found.Links)
	v.loans.compute(func() { v.settle(step, entry, &a) })
	if a.outline != nil && step.Entry.Shape != 0 {
		v.spotRepeat(ctx, step, a.outline, firstLink)
	}
}

// settle records a normal answer and sets the URL's next visit.
func (v *visit) settle(step *store.Step, before store.Entry, a *answer) {
	entry := before
	entry.Attempts, step.Entry = 0, &entry
	if a.Status == http.StatusNotModified && (len(before.ETag) > 0 || len(before.Modified) > 0) {
		v.confirm(step, *a)
	} else {
		entry.Digest, entry.ETag, entry.Modified, entry.LeadsTo, entry.Detail, entry.Shape = nil, nil, nil, site.URL{}, "", 0
		entry.Outcome = v.judge(step, a)
		// One empty or damaged answer does not show that a page has gone.
		isPassingFault := entry.Outcome == store.Unreadable && before.Outcome == store.Kept
		step.Fetch.Outcome, step.DropPage = entry.Outcome, step.Page == nil && !isPassingFault
		if isNewSession(before, entry) {
			step.Superseded = before.LeadsTo
		}
		// Only these stay right if the answer is 304 and the policy has changed.
		if entry.Outcome == store.Kept || entry.Outcome == store.Listed || entry.Outcome == store.NoIndex {
			entry.ETag, entry.Modified = validator(a.Header, "ETag"), validator(a.Header, "Last-Modified")
		}
	}
	crawl := v.Policy.Crawl
	entry.Revisit = crawl.NextRevisit(before.Revisit, !bytes.Equal(entry.Digest, before.Digest))
	if entry.Outcome == store.Listed && before.Revisit == 0 && crawl.MinRevisit > 0 {
		entry.Revisit = crawl.MinRevisit.Std() // sitemaps and feeds are how new pages are found
	}
	entry.DueAt = a.log.At.Add(entry.Revisit + time.Millisecond)
	// What was a page until now may only be showing a passing notice.
	if entry.Outcome == store.OtherFile && before.Digest == nil {
		entry.DueAt = time.Time{}
	}
}

// isNewSession is true of a URL that redirects to itself with other parameters than last time.
func isNewSession(before, after store.Entry) bool {
	isToItself := func(e store.Entry) bool {
		return e.Outcome == store.Redirected && e.LeadsTo.Site == e.URL.Site && parseWritten(e.LeadsTo.Target).path == e.URL.Path()
	}
	return isToItself(before) && isToItself(after) && before.LeadsTo.Target != after.LeadsTo.Target
}

func validator(header http.Header, name string) []byte {
	if value := header.Get(name); value != "" && len(value) <= maxValidatorBytes {
		return []byte(value)
	}
	return nil
}

// confirm handles a 304, whose headers can still withdraw the page.
func (v *visit) confirm(step *store.Step, a answer) {
	entry := step.Entry
	directives := v.headerDirectives(a.Header, extract.Directives{})
	step.Stated = withNoAI(directives, headerUsage(a.Header, v.rules.usage(v.names, entry.URL)))
	if refusal := v.refusal(step, directives, step.Stated); refusal != "" {
		entry.Outcome, entry.ETag, entry.Modified = refusal, nil, nil
		step.Fetch.Outcome, step.DropPage = refusal, true
		return
	}
	step.Fetch.Outcome, step.Confirm = store.Unchanged, true
	if directives.NoArchive || directives.NoSnippet || directives.MaxSnippet > 0 || !directives.UnavailableAfter.IsZero() {
		step.Restricted = &store.Page{
			NoArchive: directives.NoArchive, NoSnippet: directives.NoSnippet, MaxSnippet: directives.MaxSnippet, ExpiresAt: directives.UnavailableAfter,
		}
	}
}

func (v *visit) judge(step *store.Step, a *answer) store.Outcome {
	switch {
	case a.Status >= 400:
		return store.Gone
	case a.Status >= 300:
		target, ok := a.location()
		if !ok {
			return store.Unfollowed
		}
		return v.redirect(step, target)
	case a.kind == htmlFile:
		return v.readHTML(step, a)
	case a.kind == listingFile:
		step.Entry.Digest = a.digest
		return store.Listed
	case a.kind == otherFile:
		step.Entry.Detail = proof.Excerpt(mediaTypeOf(a.Header))
		return store.OtherFile
	}
	return store.Unreadable
}
