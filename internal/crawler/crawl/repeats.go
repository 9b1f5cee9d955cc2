package crawl

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
)

const (
	maxIdleParameters = 20
	maxIdleNameBytes  = 64
	// Addresses that differ in plain numbers or words may be a few missing pages in a row, so it takes this many twins to be sure.
	twinsOfASeries = 4
	// Editions and languages may share a page, but there are not this many of them. Ways to sort and filter are.
	twinsOfFacets = 32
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
	twins = slices.DeleteFunc(twins, func(twin store.Twin) bool {
		return !v.isOriginal(twin, entry) || !page.isMadeUpFrom(entry.URL, twin.URL) && !page.growsFrom(entry.URL, twin.URL)
	})
	if len(twins) == 0 || entry.IsStart() {
		return
	}
	original := slices.MinFunc(twins, func(a, b store.Twin) int { return cmp.Compare(a.ID, b.ID) })
	isFresh := v.leadsToNews(ctx, step.Found.Links[firstLink:])
	if isFresh {
		v.learnIdleParameters(ctx, step, page, original.URL)
	}
	isSamePlain := slices.ContainsFunc(twins, func(twin store.Twin) bool { return v.isSamePlain(entry.URL, twin.URL) })
	isRenewed := (hasToken(entry.URL.Target) || len(twins) >= twinsOfASeries) && !page.handsOn(entry.URL, original.URL)
	isEndless := isRenewed || page.growsFrom(entry.URL, original.URL) || len(twins) >= twinsOfFacets
	if !isSamePlain && !isEndless {
		return
	}
	v.passOverLinks(step, firstLink)
	if (isSamePlain || isFresh && page.isMadeUpFrom(entry.URL, original.URL)) && step.Page != nil && original.Outcome == store.Kept {
		entry.Outcome, entry.LeadsTo = store.Repeated, original.URL
		step.Fetch.Outcome, step.Page, step.DropPage = store.Repeated, nil, true
	}
}

// isSamePlain does not mind the order of the parameters.
func (v *visit) isSamePlain(u, other site.URL) bool {
	ours, theirs := parseWritten(v.plain(u).Target), parseWritten(v.plain(other).Target)
	return hashOfParts(ours.path, ours.parameters) == hashOfParts(theirs.path, theirs.parameters)
}

// passOverLinks also has the page read in full next time, since it may have become a page of its own by then.
func (v *visit) passOverLinks(step *store.Step, firstLink int) {
	for _, link := range step.Found.Links[firstLink:] {
		v.seen.forget(link.URL)
		v.skip(&step.Found, link, store.OnRepeat)
	}
	step.Found.Links = step.Found.Links[:firstLink]
	step.Entry.Shape, step.Entry.ETag, step.Entry.Modified = 0, nil, nil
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
		if v.provesIdle(ctx, name, step.Entry, original) {
			idle = append(idle, name)
			step.IdleParameters = strings.Join(idle, "&")
			v.state.IdleParameters = step.IdleParameters
		}
	}
}

// provesIdle wants two different pages that are each the same under two values of a parameter, and none that is not.
// One alone may be the notice that an item is missing.
func (v *visit) provesIdle(ctx context.Context, name string, entry *store.Entry, original site.URL) bool {
	entries, err := v.store.ReadWith(ctx, v.lease.Site, name)
	if err != nil {
		return false
	}
	first, repeated := map[site.URL]store.Entry{}, map[string]bool{}
	for _, read := range append(entries, *entry, store.Entry{Link: store.Link{URL: original}, Digest: entry.Digest}) {
		plain := read.URL.Plain(name)
		switch other, seen := first[plain]; {
		case !seen:
			first[plain] = read
		case !bytes.Equal(other.Digest, read.Digest):
			return false
		case other.URL != read.URL:
			repeated[string(read.Digest)] = true
		}
	}
	return len(repeated) >= 2
}
