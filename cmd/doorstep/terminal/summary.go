package terminal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/visit"
	"github.com/doorstep-bot/doorstep/store"
)

var outcomes = map[store.Outcome]string{
	store.Kept:        "kept",
	store.Unchanged:   "unchanged since the last visit",
	store.Listed:      "sitemaps and feeds read",
	store.Rules:       "robots.txt and TDMRep look-ups",
	store.Checked:     "ownership checks",
	store.Redirected:  "redirected",
	store.Unfollowed:  "redirects not followed: to no web address, or too many",
	store.Gone:        "missing (404, 410)",
	store.Refused:     "refused by the site (401, 403, a bot check or a sign-in page)",
	store.Repeated:    "not kept: one more address of a known page",
	store.Outside:     "not fetched: outside its seed's --within",
	store.Unseeded:    "not fetched: its seed was removed",
	store.Failed:      "failed, to be tried again (--verbose shows network errors)",
	store.Interrupted: "interrupted",
	store.OtherFile:   "other files, left alone",
	store.Unreadable:  "unreadable",
	store.NoIndex:     "not kept: noindex or expired",
	store.UseRefused:  "not kept: the publisher refuses one of bot.uses, or noai",
	store.OffTopic:    "not kept: none of crawl.topics",
	store.Duplicate:   "not kept: the canonical page is",
	store.Disallowed:  "not fetched: disallowed by robots.txt",
	store.Excluded:    "not fetched: excluded",
	store.NotPublic:   "not fetched: not a public address (see network.allow_private)",
	store.TooDeep:     "not fetched: beyond crawl.max_depth",
}

var waits = map[store.Wait]string{
	store.WaitNone:           "still queued",
	store.WaitPace:           "still queued, at the site's pace",
	store.WaitBackoff:        "put off: backing off after errors or refusals, or robots.txt is unreachable",
	store.WaitCap:            "put off: daily cap reached",
	store.WaitQuiet:          "put off: the owner's quiet hours",
	store.WaitOwner:          "put off: paused by the owner",
	store.WaitRules:          "put off: robots.txt redirects to a site that is resting",
	store.WaitScope:          "put off: not a seeded site",
	store.WaitUnreachableBot: "put off: set server.public_url and bot.contact first",
}

// Summary prints what a crawl fetched and why the rest was not.
func Summary(counts visit.Counts, backlog map[store.Wait]int, took time.Duration) {
	took = took.Round(100 * time.Millisecond)
	fmt.Printf("requests: %d (%.1f MB in %s)\n", counts.Requests, float64(counts.Bytes)/1e6, took)
	printCounts(counts.Outcomes, outcomes)
	Waits(backlog)
}

// Waits prints what the queued URLs wait for.
func Waits(backlog map[store.Wait]int) { printCounts(backlog, waits) }

// Moment writes a time to the second.
func Moment(at time.Time) string { return at.UTC().Format(time.DateTime) + " UTC" }

func printCounts[Key ~string](counts map[Key]int, labels map[Key]string) {
	largestFirst := func(a, b Key) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }
	for _, key := range slices.SortedFunc(maps.Keys(counts), largestFirst) {
		fmt.Printf("%8d  %s\n", counts[key], labels[key])
	}
}
