package crawl

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/store"
)

const (
	maxIdleParameters = 20
	maxIdleNameBytes  = 64
)

// plain returns a URL without the parameters that make no difference to its page.
func (v *visit) plain(u site.URL) site.URL {
	if u.Site != v.lease.Site {
		return u.Plain("")
	}
	return u.Plain(v.state.IdleParameters)
}

// respell puts the plain address in the place of one that was queued before its parameters were
// known to be idle. It returns nil for any other. A page that is stored stays until the plain one is.
func (v *visit) respell(entry store.Entry) *store.Step {
	plain := v.plain(entry.URL)
	if plain == entry.URL || entry.Seeded || entry.FoundAs == store.AsRedirect || entry.Digest != nil && entry.Outcome != store.Repeated {
		return nil
	}
	entry.LeadsTo = plain
	step := v.refuse(entry, store.Repeated)
	step.Found = v.newDiscovery()
	v.find(&step.Found, plain, entry.Link)
	return step
}

// spotRepeat ends the growth of a site that gives one page under ever new addresses. The page's own
// links are those from firstLink on. Where the store does not answer, the page counts as a new one.
func (v *visit) spotRepeat(ctx context.Context, step *store.Step, page *outline, firstLink int) {
	entry := step.Entry
	twins, _ := v.store.Twins(ctx, entry)
	for _, twin := range twins {
		if twin.URL != entry.URL && v.plain(twin.URL) == entry.URL {
			step.Replaced = append(step.Replaced, twin)
		}
	}
	at := slices.IndexFunc(twins, func(twin store.Twin) bool { return v.isOriginal(twin, entry) && page.leadsAlike(entry.URL, twin.URL) })
	if at < 0 || entry.IsStart() {
		return
	}
	original, isFresh := twins[at], v.leadsToNews(ctx, step.Found.Links[firstLink:])
	for _, link := range step.Found.Links[firstLink:] {
		v.seen.forget(link.URL)
	}
	step.Found.Links, entry.Shape = step.Found.Links[:firstLink], 0
	// Nothing shows what it would lead to once it has changed, if it is only asked whether it has.
	entry.ETag, entry.Modified = nil, nil
	if isFresh {
		v.learnIdleParameters(ctx, step, page, original.URL)
	}
	isSameAddress := v.plain(entry.URL) == v.plain(original.URL) ||
		isFresh && page.masked(parseWritten(entry.URL.Target)) == page.masked(parseWritten(original.URL.Target))
	if isSameAddress && step.Page != nil && original.Outcome == store.Kept {
		entry.Outcome, entry.LeadsTo = store.Repeated, original.URL
		step.Fetch.Outcome, step.Page, step.DropPage = store.Repeated, nil, true
	}
}

// isOriginal takes the twin that came first, unless the entry is its plain address or is nearer to a seed.
func (v *visit) isOriginal(twin store.Twin, entry *store.Entry) bool {
	if v.plain(twin.URL) == entry.URL || twin.Depth > entry.Depth {
		return false
	}
	return twin.ID < entry.ID || v.plain(entry.URL) == twin.URL
}

// leadsToNews reports whether the last of a repeated page's varying links on its site is one that its twin did not have.
func (v *visit) leadsToNews(ctx context.Context, links []store.Link) bool {
	for _, link := range slices.Backward(links) {
		if link.URL.Site == v.lease.Site && canVary(link.URL.Target) {
			known, err := v.store.Knows(ctx, link.URL)
			return err == nil && !known
		}
	}
	return false
}

// learnIdleParameters takes those that a page is the same with and without, and that the site renews on each page.
func (v *visit) learnIdleParameters(ctx context.Context, step *store.Step, page *outline, original site.URL) {
	u := step.Entry.URL
	idle := strings.FieldsFunc(v.state.IdleParameters, func(r rune) bool { return r == '&' })
	for _, parameter := range parseWritten(v.plain(u).Target).parameters {
		name := nameOf(parameter)
		isShared := slices.Contains(parseWritten(original.Target).parameters, parameter)
		if isShared || name == "" || len(name) > maxIdleNameBytes || len(idle) >= maxIdleParameters || !page.isRenewed(name, u) {
			continue
		}
		if !v.makesADifference(ctx, name) {
			idle = append(idle, name)
			step.IdleParameters = strings.Join(idle, "&")
			v.state.IdleParameters = step.IdleParameters
		}
	}
}

// makesADifference looks for two pages with other texts, whose addresses differ only in the parameter.
func (v *visit) makesADifference(ctx context.Context, name string) bool {
	entries, err := v.store.ReadWith(ctx, v.lease.Site, name)
	digests := map[site.URL][]byte{}
	for _, entry := range entries {
		plain := entry.URL.Plain(name)
		if other, seen := digests[plain]; seen && !bytes.Equal(other, entry.Digest) {
			return true
		}
		digests[plain] = entry.Digest
	}
	return err != nil
}
