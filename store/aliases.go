package store

import (
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

func (c *conn) isExcluded(u site.URL) bool { return u != site.URL{} && c.checkOne(u).Excluded() }

// dropAliasElsewhere deletes a page whose canonical URL's own page is due for deletion, unless it goes with that one anyway.
func (c *conn) dropAliasElsewhere(entry *Entry) (deleted bool) {
	if entry.LeadsTo == (site.URL{}) {
		return false
	}
	verdict := c.checkOne(entry.LeadsTo)
	due := slices.IndexFunc(verdict, c.isPastRecall)
	if due < 0 || c.Exists(`SELECT 1 FROM pages WHERE id = $1 AND canonical = $2`, entry.ID, entry.LeadsTo.String()) {
		return false
	}
	if !c.deletePage(urlRow{id: entry.ID, url: entry.URL}) {
		return false
	}
	c.countDeletion(entry.URL.Site, noCase, verdict[due].Since)
	return true
}

// isPastRecall reports whether an exclusion deletes pages, and its grace or its time to undo is over.
func (c *conn) isPastRecall(e Exclusion) bool {
	if !e.hides || e.Source == FromHold {
		return false
	}
	isPastGrace := !e.Since.Add(c.terms().Crawl.RemovalGrace.Std()).After(c.Now)
	if e.Source != FromCase {
		return isPastGrace
	}
	const itsCases = `SELECT 1 FROM case_targets JOIN cases ON id = case_id WHERE ` + oneTarget + ` AND ` + inForce
	if !c.Exists(itsCases, e.Site, e.Path, e.Scope) {
		return isPastGrace // it was imported
	}
	return c.Exists(itsCases+` AND NOT hold AND delete_at <= $4`, e.Site, e.Path, e.Scope, c.Now)
}
