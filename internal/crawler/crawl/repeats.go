package crawl

import (
	"cmp"
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

const (
	// Addresses that differ in plain numbers or words may be a few missing pages in a row,
	// so it takes this many duplicates to be sure.
	duplicatesOfASeries = 4
	// Editions and languages may share a page, but there are not this many of them. Ways to sort and filter are.
	duplicatesOfFacets = 32
)

// spotRepeat ends the growth of a site that gives one page under ever new addresses. The page's own
// links are those from firstLink on. Where the store does not answer, the page counts as a new one.
func (c *siteCrawl) spotRepeat(ctx context.Context, step *store.Step, page *linkProfile, firstLink int) {
	entry := step.Entry
	duplicates, _ := c.store.Frontier.Lookalikes(ctx, entry)
	for _, duplicate := range duplicates {
		if duplicate.URL != entry.URL && c.plain(duplicate.URL) == entry.URL {
			step.Replaced = append(step.Replaced, duplicate)
		}
	}
	duplicates = slices.DeleteFunc(duplicates, func(duplicate frontier.Lookalike) bool {
		if !c.isOriginal(duplicate, entry) {
			return true
		}
		return !page.isMadeUpFrom(entry.URL, duplicate.URL) && !page.growsFrom(entry.URL, duplicate.URL)
	})
	if len(duplicates) == 0 || entry.IsStart() {
		return
	}
	original := slices.MinFunc(duplicates, func(a, b frontier.Lookalike) int { return cmp.Compare(a.ID, b.ID) })
	isFresh := c.leadsToNews(ctx, step.Found.Links[firstLink:])
	if isFresh {
		c.learnIdleParameters(ctx, step, page, original.URL)
	}
	isSamePlain := slices.ContainsFunc(duplicates, func(duplicate frontier.Lookalike) bool {
		return c.isSamePlain(entry.URL, duplicate.URL)
	})
	isSeries := hasToken(entry.URL.Target) || len(duplicates) >= duplicatesOfASeries
	isRenewed := isSeries && !page.handsOn(entry.URL, original.URL)
	isEndless := isRenewed || page.growsFrom(entry.URL, original.URL) || len(duplicates) >= duplicatesOfFacets
	if !isSamePlain && !isEndless {
		return
	}
	c.passOverLinks(step, firstLink)
	isSamePage := isSamePlain || isFresh && page.isMadeUpFrom(entry.URL, original.URL)
	if isSamePage && step.Page != nil && original.Outcome == frontier.Kept {
		setOutcome(step, frontier.Repeated)
		entry.LeadsTo = original.URL
		step.Page, step.DropPage = nil, true
	}
}

// isSamePlain does not mind the order of the parameters.
func (c *siteCrawl) isSamePlain(u, other site.URL) bool {
	ours, theirs := parseWritten(c.plain(u).Target), parseWritten(c.plain(other).Target)
	return hashOfParts(ours.path, ours.parameters) == hashOfParts(theirs.path, theirs.parameters)
}

// passOverLinks also has the page read in full next time, since it may have become a page of its own by then.
func (c *siteCrawl) passOverLinks(step *store.Step, firstLink int) {
	for _, link := range step.Found.Links[firstLink:] {
		c.seen.forget(link.URL)
		c.noteSkipped(&step.Found, link, frontier.OnRepeat)
	}
	step.Found.Links = step.Found.Links[:firstLink]
	forgetVersion(step.Entry)
}

// isOriginal takes the duplicate that came first, unless the entry is its plain address or is nearer to a seed.
func (c *siteCrawl) isOriginal(duplicate frontier.Lookalike, entry *frontier.Entry) bool {
	if c.plain(duplicate.URL) == entry.URL || duplicate.Depth > entry.Depth {
		return false
	}
	return duplicate.ID < entry.ID || c.plain(entry.URL) == duplicate.URL
}

// leadsToNews reports whether the last of a repeated page's varying links on its site is new to the store.
func (c *siteCrawl) leadsToNews(ctx context.Context, links []frontier.Link) bool {
	for _, link := range slices.Backward(links) {
		if link.URL.Site == c.visit.Site && canVary(link.URL.Target) {
			known, err := c.store.Frontier.Knows(ctx, link.URL)
			return err == nil && !known
		}
	}
	return false
}
