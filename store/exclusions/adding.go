package exclusions

import (
	"context"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/logbook"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// Exclude adds rules for some uses, and returns how many refuse more than before.
func (s *Store) Exclude(ctx context.Context, rules []site.Rule, uses usage.Set, source exclusion.Source, by audit.By) (wider int, err error) {
	err = s.db.Write(ctx, "excluding", db.Urgent, func(c *db.Conn) error {
		fresh := slices.DeleteFunc(slices.Clone(rules), func(rule site.Rule) bool { return hasOlderSpelling(c, rule, source) })
		added, err := AddOnRecord(c, exclusion.Of(fresh, uses, source), by)
		wider = exclusion.CountWider(added)
		return err
	})
	return wider, err
}

// AddOnRecord gives each exclusion that it adds an entry in the audit log.
func AddOnRecord(c *db.Conn, wanted []exclusion.Exclusion, by audit.By) ([]exclusion.Change, error) {
	added, err := Add(c, wanted)
	for _, change := range added {
		logbook.AuditRule(c, by, audit.Exclude, change.Rule, change.Uses)
	}
	return added, err
}

// Add returns the exclusions that were not needless, and starts the grace of those that delete pages.
func Add(c *db.Conn, wanted []exclusion.Exclusion) ([]exclusion.Change, error) {
	return add(c, wanted, true)
}

// AddListed is for the entries of a list, which never delete, whichever source they name.
func AddListed(c *db.Conn, entries []exclusion.Exclusion) ([]exclusion.Change, error) {
	return add(c, entries, false)
}

// AddTakedown gives the exclusion no grace, since its case says when the pages are deleted.
func AddTakedown(c *db.Conn, rule site.Rule) (isNew bool, err error) {
	takedown := exclusion.Exclusion{Rule: rule, Source: exclusion.FromCase}
	added, err := Add(c, []exclusion.Exclusion{takedown})
	return len(added) > 0, err
}

func add(c *db.Conn, wanted []exclusion.Exclusion, mayDelete bool) ([]exclusion.Change, error) {
	last := c.Bump(ChangeCounter, 0)
	terms, err := policies.Terms(c)
	if err != nil {
		return nil, err
	}
	rules := exclusion.RulesOf(wanted)
	c.NoteClosed(rules)
	// Only these can have pages, so the others leave nothing for the chores to do.
	crawled := db.Column[site.Site](c, `SELECT site FROM sites WHERE site {texts $1}`, db.SitesOf(rules))
	inForce, err := At(c, rules)
	if err != nil {
		return nil, err
	}
	added := inForce.Add(wanted, c.Now)
	rows := make([]db.Fields, len(added))
	for i, change := range added {
		e := change.Exclusion
		e.Hides = corpus.Hides(e, terms.Crawl)
		var graceEnd, purgeAt time.Time
		if mayDelete && corpus.Deletes(e, terms) {
			graceEnd = corpus.GraceEnds(c.Now, terms.Crawl)
		}
		if e.Scope == site.ScopeDomain || slices.Contains(crawled, e.Site) {
			purgeAt = graceEnd
		}
		rows[i] = db.Fields{string(e.Site), e.Path, string(e.Scope), string(e.Source), int64(e.Uses), e.Since, e.Hides, graceEnd, purgeAt, plainPathOf(e.Rule)}
	}
	c.Insert(`INSERT INTO exclusions (`+columns+`, grace_end, purge_at, plain_path)`, rows, ``)
	appendChanges(c, last, added)
	return added, c.Err
}

// Restore puts back an exclusion that was lifted, with its old date. If someone has asked for it again meanwhile,
// theirs now stands for both, so neither its maker nor a burst of its time may take it back.
func Restore(c *db.Conn, e exclusion.Exclusion) (isNew bool, err error) {
	added, err := Add(c, []exclusion.Exclusion{e})
	if err != nil || len(added) > 0 {
		return true, err
	}
	backdate(c, e)
	endUndo(c, e.Rule)
	return false, c.Err
}

// backdate gives the stored exclusion with the same key this one's date, if that is earlier.
func backdate(c *db.Conn, e exclusion.Exclusion) (found bool) {
	return c.Exec(`UPDATE exclusions SET since = {least}(since, $6) WHERE `+ByKey, Key(e, e.Since)...) > 0
}

// A rule that was stored with tracking parameters keeps its spelling, and is also found by its plain path.
