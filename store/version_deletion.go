package store

import (
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// versionDeletion deletes the versions under some rules ahead of their pages, one by one, since a page can have
// too many for one transaction. It also reaches those that name a covered canonical URL while their page no longer does.
type versionDeletion struct {
	op         db.Operation
	isStillDue func(*conn) bool
	// spare notes that a hold has kept one.
	spare func(*conn)
}

// coveredVersion has the ID and canonical URL of a version, and those of its page.
type coveredVersion struct {
	urlRow
	page urlRow
}

func (v *coveredVersion) fields() db.Fields {
	return db.Fields{&v.id, &v.url, &v.canonical, &v.page.id, &v.page.canonical}
}

func (s *Store) deleteVersions(ctx context.Context, rules []site.Rule, deletion versionDeletion) error {
	r := s.readInBulk(ctx, deletion.op)
	for name, rules := range r.rulesBySite(rules) {
		if err := s.deleteSitesVersions(ctx, name, coveredBy(rules), deletion); err != nil {
			return err
		}
	}
	return r.Err
}

func (s *Store) deleteSitesVersions(ctx context.Context, name site.Site, isCovered func(urlRow) bool, deletion versionDeletion) error {
	for after := int64(0); ; {
		r := s.readInBulk(ctx, deletion.op)
		versions := db.List(r, (*coveredVersion).fields, `SELECT versions.id, url, versions.canonical, page_id, pages.canonical
			FROM versions JOIN pages ON pages.id = page_id WHERE versions.site = $1 AND versions.id > $2 ORDER BY versions.id LIMIT $3`, name, after, rowsPerRead)
		if len(versions) == 0 {
			return r.Err
		}
		after = versions[len(versions)-1].id
		versions = slices.DeleteFunc(versions, func(v coveredVersion) bool {
			return !isCovered(v.urlRow) && !isCovered(urlRow{url: v.url, canonical: v.page.canonical})
		})
		if err := forEach(ctx, s, deletion.op, versions, deletion.apply); err != nil {
			return err
		}
	}
}

func (d versionDeletion) apply(c *conn, version coveredVersion) {
	c.frontier().lockSites(version.url.Site)
	switch {
	case !d.isStillDue(c):
	case c.isHeld(version.urlRow):
		d.spare(c)
	default:
		c.Exec(`DELETE FROM versions WHERE id = $1 AND page_id = $2`, version.id, version.page.id)
		c.oweErasure()
	}
}
