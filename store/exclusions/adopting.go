package exclusions

import (
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// AdoptPolicy applies a new policy to exclusions that were made under the old. It may make them hide, but never delete.
func AdoptPolicy(c *db.Conn, old, next policy.Policy) {
	if old.Crawl.OnOptOut != next.Crawl.OnOptOut {
		adoptHiding(c, next.Crawl)
	}
	before, after := old.Bot.UseSet(), next.Bot.UseSet()
	if before == after {
		return
	}
	for _, refused := range db.Column[usage.Set](c, `SELECT DISTINCT uses FROM exclusions WHERE uses <> 0`) {
		if refused.Overlaps(after) && !refused.Overlaps(before) {
			c.Exec(`UPDATE exclusions SET grace_end = NULL, purge_at = NULL, spared = FALSE WHERE uses <> 0 AND uses = $1`, int64(refused))
		}
	}
}

// adoptHiding shows again only what a setting hid. An exclusion that hid from the start was confirmed as such.
func adoptHiding(c *db.Conn, crawl policy.Crawl) {
	c.Exec(`UPDATE exclusions SET hides = FALSE, hides_by_setting = FALSE WHERE hides_by_setting`)
	hiding := slices.DeleteFunc(append(slices.Clone(exclusion.Sources), exclusion.FromList, exclusion.FromDNS), func(source exclusion.Source) bool {
		return !corpus.Hides(exclusion.Exclusion{Rule: site.Rule{Scope: site.ScopeSite}, Source: source}, crawl)
	})
	const kind = `CASE WHEN source LIKE 'list:%' THEN 'list' ELSE source END`
	c.Exec(`UPDATE exclusions SET hides = TRUE, hides_by_setting = TRUE WHERE NOT hides AND path = '' AND `+kind+` {texts $1}`, db.Texts(hiding))
}
