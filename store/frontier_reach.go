package store

import (
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// The URLs of this many seeds are found in one reading of the queue.
const seedsPerReading = 5000

// reachReview counts what a change of seeds has done.
type reachReview struct {
	// setAside is by site, and has only the URLs that were waiting or had a revisit ahead.
	setAside map[site.Site]int
	// unseeded is every URL that no seed leads to any more.
	unseeded []urlRow
}

// reviewReach brings the URLs of seeds in line with what those are now. A URL
// whose seed was never recorded counts as unseeded on the sites that have none left.
func (f *frontier) reviewReach(ctx context.Context, seeds db.IDList, seedless []site.Site) (reachReview, error) {
	review := reachReview{setAside: map[site.Site]int{}}
	for some := range slices.Chunk(seeds, seedsPerReading) {
		err := f.walkQueue(ctx, `(coalesce(seed, id) {ids $3} OR seed IS NULL AND site {texts $4})`, db.Fields{some, db.Texts(seedless)}, func(entries []Entry) {
			for i := range entries {
				entries[i].SeedRemoved = entries[i].SeedRemoved || entries[i].SeedID == 0
				review.count(&entries[i])
			}
		}, policy.MaxDepth)
		if err != nil {
			return review, err
		}
	}
	return review, nil
}

func (r *reachReview) count(e *Entry) {
	if e.SeedRemoved {
		r.unseeded = append(r.unseeded, urlRow{id: e.ID, url: e.URL})
	}
	if e.OutOfReach(policy.MaxDepth) != "" && !e.DueAt.IsZero() {
		r.setAside[e.URL.Site]++
	}
}

// walkQueue shows look the URLs that meet a condition, whose arguments start at $3, and then applies their limits to them.
func (f *frontier) walkQueue(ctx context.Context, condition string, args db.Fields, look func([]Entry), maxDepth int) error {
	const op = "applying new limits to the queue"
	for after := int64(0); ; {
		r := f.readInBulk(ctx, op)
		entries := db.List(r, (*Entry).fields, selectEntries+`id > $1 AND `+condition+` ORDER BY id LIMIT $2`, slices.Concat(db.Fields{after, rowsPerRead}, args)...)
		if len(entries) == 0 {
			return r.Err
		}
		after = entries[len(entries)-1].ID
		look(entries)
		job := db.Job[Entry]{Op: op, Items: entries, Stride: 16}
		job.Do = func(c *db.Conn, some []Entry) int {
			frontierConn{c}.applyReach(some, maxDepth)
			return 0
		}
		if _, err := job.Run(ctx, f.engine); err != nil {
			return err
		}
	}
}

func (c frontierConn) applyReach(entries []Entry, maxDepth int) {
	for i := range entries {
		e := &entries[i]
		switch why := e.OutOfReach(maxDepth); {
		case why == "" && e.Outcome.IsOutOfReach():
			c.lockSites(e.URL.Site)
			c.requeue(e.ID)
			c.countDiscovered(e.URL.Site, 1)
			c.wake(e.URL.Site)
		case why == "" && len(e.ETag)+len(e.Modified) > 0:
			c.readInFull(e.ID)
		case why != "" && why != e.Outcome && (!e.DueAt.IsZero() || e.Outcome.IsOutOfReach()):
			c.setAside(e, why)
		}
	}
}

func (c frontierConn) setAside(e *Entry, why Outcome) {
	c.lockSites(e.URL.Site)
	c.Exec(`UPDATE urls SET outcome = $2, due_at = NULL, attempts = 0, cause = '', shape = NULL, etag = NULL, modified = NULL
		WHERE id = $1`, e.ID, why)
	if !e.Outcome.IsOutOfReach() {
		c.countDiscovered(e.URL.Site, -1)
	}
}

func (c frontierConn) countDiscovered(name site.Site, more int) {
	c.Exec(`UPDATE sites SET discovered = {greatest}(discovered + $2, 0) WHERE site = $1`, name, more)
}

// readInFull makes the next request for a URL ask for all of it, since a 304 has no links.
func (c frontierConn) readInFull(id int64) {
	c.Exec(`UPDATE urls SET etag = NULL, modified = NULL WHERE id = $1`, id)
}
