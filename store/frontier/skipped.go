package frontier

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// MaxSkippedPerSite bounds how many of a site's links that were not followed are remembered.
const MaxSkippedPerSite = 10_000

// SkippedLink is a link within a site that was not followed.
type SkippedLink struct {
	URL     site.URL
	Reason  Outcome
	FoundOn int64
}

// hashOf stands for an address that is only ever looked up, and so need not be kept.
func hashOf(u site.URL) int64 {
	sum := sha256.Sum256([]byte(u.String()))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

// NoteSkipped remembers why links were not followed, while the site has room for them.
func NoteSkipped(c *db.Conn, name site.Site, links []SkippedLink) {
	if len(links) == 0 {
		return
	}
	room := MaxSkippedPerSite - db.Value[int](c, `SELECT skipped FROM sites WHERE site = $1`, name)
	var rows []db.Fields
	seen := map[site.URL]bool{}
	for _, link := range links {
		if !seen[link.URL] && len(rows) < room {
			seen[link.URL] = true
			rows = append(rows, db.Fields{string(name), hashOf(link.URL), string(link.Reason), link.FoundOn})
		}
	}
	added := c.Insert(`INSERT INTO skipped_links (site, hash, reason, found_on)`, rows,
		`ON CONFLICT (site, hash) DO UPDATE SET reason = excluded.reason, found_on = excluded.found_on WHERE skipped_links.reason <> excluded.reason`)
	if added > 0 {
		c.Exec(`UPDATE sites SET skipped = skipped + $2 WHERE site = $1`, name, added)
	}
}

// Skipped returns the zero value for a URL that is not remembered.
func Skipped(c *db.Conn, u site.URL) (link SkippedLink, err error) {
	if c.Get(db.Fields{&link.Reason, &link.FoundOn}, `SELECT reason, found_on FROM skipped_links WHERE site = $1 AND hash = $2`, u.Site, hashOf(u)) {
		link.URL = u
	}
	return link, c.Err
}
