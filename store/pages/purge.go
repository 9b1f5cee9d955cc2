package pages

import (
	"context"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/exclusions"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// Deletion is a reason to delete the pages under some rules: an exclusion whose
// grace is over, or an approved takedown. It keeps its own record of what was done.
type Deletion interface {
	Covers() (rules []site.Rule, caseID int64)
	// DueSince is zero if the deletion has been called off. Otherwise it stays due until the transaction ends.
	DueSince(c *db.Conn) (time.Time, error)
	NoteDeleted(c *db.Conn)
	// NoteSpared says that a legal hold has kept a page or a version.
	NoteSpared(c *db.Conn)
	Finish(c *db.Conn) error
}

const purging = "deleting excluded pages"

// Purge carries out deletions in short transactions. One walk of a site serves them all, since an
// owner can order many at once. If it is cut short, it can be run again.
func (s *Store) Purge(ctx context.Context, deletions ...Deletion) error {
	bySite := map[site.Site]sitePurge{}
	for _, deletion := range deletions {
		rules, _ := deletion.Covers()
		rulesBySite, err := frontier.RulesBySite(s.db.ReadInBulk(ctx, purging), rules)
		if err != nil {
			return err
		}
		for name, rules := range rulesBySite {
			bySite[name] = append(bySite[name], siteDeletion{Deletion: deletion, rules: rules, covers: CoveredBy(rules)})
		}
	}
	for name, purge := range bySite {
		isCovered := CoveredBy(purge.rules())
		if err := s.walkVersions(ctx, name, isCovered, purge.version); err != nil {
			return err
		}
		if err := s.Walk(ctx, purging, name, isCovered, purge.page); err != nil {
			return err
		}
	}
	return db.ForEach(ctx, s.db, purging, deletions, func(c *db.Conn, deletion Deletion) error { return deletion.Finish(c) })
}

// siteDeletion is a deletion with those of its rules that cover one site.
type siteDeletion struct {
	Deletion
	rules  []site.Rule
	covers func(Row) bool
}

// sitePurge is all that is to be deleted at one site.
type sitePurge []siteDeletion

func (p sitePurge) rules() (all []site.Rule) {
	for _, deletion := range p {
		all = append(all, deletion.rules...)
	}
	return all
}

func (p sitePurge) page(c *db.Conn, row Row) error {
	for _, deletion := range p {
		if !deletion.covers(row) {
			continue
		}
		if err := purgePage(c, row, deletion); err != nil {
			return err
		}
	}
	return nil
}

func (p sitePurge) version(c *db.Conn, v version) error {
	for _, deletion := range p {
		if !deletion.covers(v.Row) && !deletion.covers(v.page) {
			continue
		}
		if err := purgeVersion(c, v, deletion); err != nil {
			return err
		}
	}
	return nil
}

func purgePage(c *db.Conn, row Row, deletion Deletion) error {
	dueSince, err := deletion.DueSince(c)
	if err != nil || dueSince.IsZero() {
		return err
	}
	fate, err := Delete(c, row)
	if err != nil {
		return err
	}
	if fate == Spared {
		deletion.NoteSpared(c)
		return nil
	}
	verdict, err := exclusions.CrawlersVerdict(c, row.URL)
	if err != nil {
		return err
	}
	isConfidential, err := keepConfidence(c, row, verdict)
	if err != nil {
		return err
	}
	if fate == Deleted {
		_, caseID := deletion.Covers()
		countDeletion(c, row.URL.Site, caseID, dueSince)
		// An exclusion's own count is shown to the site's owner.
		if caseID != 0 || !isConfidential {
			deletion.NoteDeleted(c)
		}
	}
	frontier.Forget(c, row.ID, row.URL.Site, corpus.KeepsURL(row.URL, verdict))
	return nil
}

// version has the ID and canonical URL of a version, and those of its page.
type version struct {
	Row
	page Row
}

func (v *version) fields() db.Fields {
	return db.Fields{&v.ID, &v.URL, &v.canonical, &v.page.ID, &v.page.URL, &v.page.canonical, &v.page.hidden}
}

// walkVersions is for deleting versions ahead of their pages, one by one, since a page can have too many for one
// transaction. It also finds those that name a covered canonical URL while their page no longer does.
func (s *Store) walkVersions(ctx context.Context, name site.Site, isCovered func(Row) bool, apply func(*db.Conn, version) error) error {
	for after := int64(0); ; {
		r := s.db.ReadInBulk(ctx, purging)
		versions := db.List(r, (*version).fields, `SELECT versions.id, url, versions.canonical, page_id, url, pages.canonical, hidden_at IS NOT NULL
			FROM versions JOIN pages ON pages.id = page_id WHERE versions.site = $1 AND versions.id > $2 ORDER BY versions.id LIMIT $3`,
			name, after, db.RowsPerRead)
		if len(versions) == 0 {
			return r.Err
		}
		after = versions[len(versions)-1].ID
		versions = slices.DeleteFunc(versions, func(v version) bool { return !isCovered(v.Row) && !isCovered(v.page) })
		err := db.ForEach(ctx, s.db, purging, versions, func(c *db.Conn, v version) error {
			frontier.LockSites(c, name)
			return apply(c, v)
		})
		if err != nil {
			return err
		}
	}
}

func purgeVersion(c *db.Conn, v version, deletion Deletion) error {
	dueSince, err := deletion.DueSince(c)
	if err != nil || dueSince.IsZero() {
		return err
	}
	fate, err := deleteVersion(c, v)
	if fate == Spared {
		deletion.NoteSpared(c)
	}
	return err
}

func deleteVersion(c *db.Conn, v version) (Fate, error) {
	if held, err := isHeld(c, v.Row); held || err != nil {
		return Spared, err
	}
	c.Exec(`DELETE FROM versions WHERE id = $1 AND page_id = $2`, v.ID, v.page.ID)
	c.OweErasure()
	return Deleted, c.Err
}
