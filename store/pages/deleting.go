package pages

import (
	"context"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// isHeld is true of a page under a legal hold, also through any canonical URL that one of its versions names.
func isHeld(c *db.Conn, row Row) (bool, error) {
	holds, err := exclusions.HoldsNear(c, row.URL)
	if err != nil || len(holds) == 0 {
		return false, err
	}
	canonicals := db.Column[site.URL](c, `SELECT canonical FROM urls JOIN pages USING (id)
			WHERE urls.site = $1 AND urls.url = $2 AND canonical IS NOT NULL
		UNION SELECT canonical FROM urls JOIN versions ON page_id = urls.id
			WHERE urls.site = $1 AND url = $2 AND canonical IS NOT NULL`, row.URL.Site, row.URL.String())
	return CoveredBy(holds)(row) || slices.ContainsFunc(canonicals, site.CoverageOf(holds).Covers), c.Err
}

// Fate is what has become of a page that was to be deleted.
type Fate int

// The fates.
const (
	NotStored Fate = iota
	Spared         // by a legal hold
	Deleted
)

// Delete is the only way that a page leaves the store, and takes its versions too.
func Delete(c *db.Conn, row Row) (Fate, error) {
	var textID int64
	var address string
	if !c.Get(db.Fields{&textID, &address, &row.canonical}, `SELECT text_id, url, canonical FROM pages WHERE id = $1 {lock}`, row.ID) {
		return NotStored, c.Err
	}
	if held, err := isHeld(c, row); held || err != nil {
		return Spared, err
	}
	c.Exec(`DELETE FROM pages WHERE id = $1`, row.ID)
	c.Exec(`DELETE FROM responses WHERE id = $1`, row.ID)
	c.Exec(`DELETE FROM versions WHERE page_id = $1`, row.ID)
	c.Exec(`INSERT INTO removals (at, url) VALUES ($1, $2)`, c.Now, address)
	deleteTextIfUnused(c, textID)
	c.OweErasure()
	return Deleted, c.Err
}

// deleteResponses leaves of a page only its present text, and any versions that are held.
func deleteResponses(c *db.Conn, row Row) error {
	c.Exec(`DELETE FROM responses WHERE id = $1`, row.ID)
	if !c.Exists(`SELECT 1 FROM versions WHERE page_id = $1`, row.ID) {
		return c.Err
	}
	if held, err := isHeld(c, row); held || err != nil {
		return err
	}
	c.Exec(`DELETE FROM versions WHERE page_id = $1`, row.ID)
	c.OweErasure()
	return c.Err
}

// DeleteAlias deletes a page whose canonical URL is due for deletion under an exclusion. If the
// stored page names that URL too, it is left to go with the other pages of that exclusion.
func DeleteAlias(c *db.Conn, row Row, canonical site.URL, due exclusion.Exclusion) (deleted bool, err error) {
	if c.Exists(`SELECT 1 FROM pages WHERE id = $1 AND canonical = $2`, row.ID, canonical.String()) {
		return false, nil
	}
	fate, err := Delete(c, row)
	if fate == Deleted {
		countDeletion(c, row.URL.Site, 0, due.Since)
	}
	return fate == Deleted, err
}

// countDeletion adds a page to the site's history.
func countDeletion(c *db.Conn, name site.Site, caseID int64, dueAt time.Time) {
	c.Exec(`INSERT INTO deletions (site, case_id, due_at, at, pages) VALUES ($1, $2, $3, $4, 1)
		ON CONFLICT (site, case_id, due_at) DO UPDATE SET pages = deletions.pages + 1, at = excluded.at`, name, caseID, dueAt, c.Now)
}

// DeleteExpired deletes the pages that are past their own expiry.
func (s *Store) DeleteExpired(ctx context.Context) error {
	const op = "deleting expired pages"
	for after := int64(0); ; {
		r := s.db.ReadInBulk(ctx, op)
		rows := db.List(r, idAndURL, `SELECT id, url FROM pages WHERE expires_at <= $1 AND id + 0 > $2 ORDER BY id + 0 LIMIT $3`,
			r.Now, after, db.RowsPerRead)
		if len(rows) == 0 {
			return r.Err
		}
		after = rows[len(rows)-1].ID
		err := db.ForEach(ctx, s.db, op, rows, func(c *db.Conn, row Row) error {
			fate, err := Delete(c, row)
			if fate == Deleted {
				frontier.DropValidators(c, row.ID, frontier.NoIndex)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
}

// DeletedUnder returns the URLs under a site's rules that the log of removals still names, and whether
// an exclusion has ever deleted a page of the site.
func DeletedUnder(c *db.Conn, name site.Site, rules []site.Rule) (deleted []site.URL, hasDeletions bool, err error) {
	if !c.Exists(`SELECT 1 FROM deletions WHERE site = $1`, name) {
		return nil, false, c.Err
	}
	var u site.URL
	coverage := site.CoverageOf(rules)
	c.Each(db.Fields{&u}, func() {
		if u.Site == name && coverage.Covers(u) {
			deleted = append(deleted, u)
		}
	}, `SELECT DISTINCT url FROM removals WHERE {position}(url, $1) > 0`, string(name))
	return deleted, true, c.Err
}

// CountStored says how many of the rows have a page.
func CountStored(c *db.Conn, rows []Row) (stored int, err error) {
	for some := range slices.Chunk(rows, db.RowsPerRead) {
		ids := make(db.IDList, len(some))
		for i, row := range some {
			ids[i] = row.ID
		}
		stored += db.Value[int](c, `SELECT count(*) FROM pages WHERE id {ids $1}`, ids)
	}
	return stored, c.Err
}
