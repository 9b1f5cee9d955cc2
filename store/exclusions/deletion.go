package exclusions

import (
	"cmp"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// An exclusion's purge_at says when its pages are to be deleted. It is NULL where none are waiting.

// GraceEnd returns when an exclusion's grace ends or has ended, also where it had no pages of its own to wait for that.
func GraceEnd(c *db.Conn, e exclusion.Exclusion, crawl policy.Crawl) (time.Time, error) {
	planned := db.Value[time.Time](c, `SELECT purge_at FROM exclusions WHERE `+ByKey, Key(e)...)
	addedAt := db.Value[time.Time](c, `SELECT at FROM changes WHERE site = $1 AND path = $2 AND scope = $3 AND source = $4 AND op = 'add'
		ORDER BY seq DESC LIMIT 1`, e.Site, e.Path, e.Scope, e.Source)
	return cmp.Or(planned, corpus.GraceEnds(cmp.Or(addedAt, c.Now), crawl)), c.Err
}

// StartGrace plans another deletion for an exclusion, unless one is waiting.
func StartGrace(c *db.Conn, e exclusion.Exclusion, crawl policy.Crawl) {
	c.Exec(`UPDATE exclusions SET purge_at = $6 WHERE purge_at IS NULL AND `+ByKey, Key(e, corpus.GraceEnds(c.Now, crawl))...)
}

// ExcludeAndDelete adds exclusions that hide their pages whatever the policy says, and have no grace.
func ExcludeAndDelete(c *db.Conn, rules []site.Rule, source exclusion.Source, by audit.By) error {
	wanted := exclusion.Of(rules, usage.Everything, source)
	_, err := AddOnRecord(c, wanted, by)
	for _, e := range wanted {
		c.Exec(`UPDATE exclusions SET hides = TRUE, purge_at = $6 WHERE `+ByKey, Key(e, c.Now)...)
	}
	return err
}

// AdoptPolicy applies a new policy to exclusions that were made under the old. Deletions are
// only brought forward, since owners were promised the earlier terms.
func AdoptPolicy(c *db.Conn, old, next policy.Policy) {
	if next.Crawl.OnOptOut == policy.RemoveOnOptOut && next.Crawl.RemovalGrace < old.Crawl.RemovalGrace {
		c.Exec(`UPDATE exclusions SET purge_at = {least}(purge_at, added.at + $1)
			FROM (SELECT site, path, scope, source, max(at) AS at FROM changes WHERE op = 'add' GROUP BY site, path, scope, source) AS added
			WHERE purge_at IS NOT NULL AND exclusions.site = added.site AND exclusions.path = added.path
				AND exclusions.scope = added.scope AND exclusions.source = added.source`, next.Crawl.RemovalGrace.Std())
	}
	graceEnds := corpus.GraceEnds(c.Now, next.Crawl)
	for _, source := range exclusion.Sources {
		ofSite := exclusion.Exclusion{Rule: site.Rule{Scope: site.ScopeSite}, Source: source}
		if corpus.Hides(ofSite, next.Crawl) && !corpus.Hides(ofSite, old.Crawl) {
			c.Exec(`UPDATE exclusions SET hides = TRUE, purge_at = $2 WHERE NOT hides AND path = '' AND source = $1`, source, graceEnds)
		}
	}
	before, after := old.Bot.UseSet(), next.Bot.UseSet()
	if before == after {
		return
	}
	for _, refused := range db.Column[usage.Set](c, `SELECT DISTINCT uses FROM exclusions WHERE uses <> 0`) {
		if refused.Overlaps(after) && !refused.Overlaps(before) {
			c.Exec(`UPDATE exclusions SET purge_at = $2 WHERE uses <> 0 AND uses = $1 AND hides`, int64(refused), graceEnds)
		}
	}
}

// Deletion is that of an exclusion whose grace is over.
type Deletion struct {
	exclusion exclusion.Exclusion
	// rules is empty where the exclusion does not stop the built-in crawler, whose pages they are.
	rules     []site.Rule
	startedAt time.Time
}

const stillDue = ByKey + ` AND purge_at <= $6`

// DueDeletions returns some of those that are due.
func DueDeletions(c *db.Conn) (deletions []Deletion, err error) {
	due, err := Where(c, `purge_at <= $1 LIMIT 100`, c.Now)
	if err != nil || len(due) == 0 {
		return nil, err
	}
	terms, err := policies.Terms(c)
	if err != nil {
		return nil, err
	}
	for _, e := range due {
		deletion := Deletion{exclusion: e, startedAt: c.Now}
		if e.Uses.Overlaps(terms.Bot.UseSet()) {
			deletion.rules = []site.Rule{e.Rule}
		}
		deletions = append(deletions, deletion)
	}
	return deletions, nil
}

// Covers returns what is to be deleted, which belongs to no case.
func (d Deletion) Covers() (rules []site.Rule, caseID int64) { return d.rules, 0 }

// DueSince is zero once the exclusion is lifted, or given a later time.
func (d Deletion) DueSince(c *db.Conn) (time.Time, error) {
	dueAt := db.Value[time.Time](c, `SELECT purge_at FROM exclusions WHERE `+stillDue+` {lock}`, Key(d.exclusion, c.Now)...)
	return dueAt, c.Err
}

// NoteDeleted counts a page, and remembers which erasure will clear it.
func (d Deletion) NoteDeleted(c *db.Conn) {
	c.Exec(`UPDATE exclusions SET deleted = deleted + 1, erasure = $6 WHERE `+ByKey, Key(d.exclusion, c.Counter(db.ErasureOwed))...)
}

// NoteSpared has the deletion done again when any hold ends.
func (d Deletion) NoteSpared(c *db.Conn) {
	c.Exec(`UPDATE exclusions SET spared = TRUE WHERE `+ByKey, Key(d.exclusion)...)
}

// Finish leaves a later time in place: a hold has ended meanwhile, and the walk starts again.
func (d Deletion) Finish(c *db.Conn) error {
	c.Exec(`UPDATE exclusions SET purge_at = NULL WHERE `+stillDue, Key(d.exclusion, d.startedAt)...)
	if d.exclusion.Source == exclusion.FromOwner || d.exclusion.Source == exclusion.FromCase {
		c.AwaitErasure()
	}
	return c.Err
}

// EffectOf reads how far the deletion for an owner's exclusion has come, or returns ErrNotFound.
func EffectOf(c *db.Conn, rule site.Rule) (effect corpus.Effect, err error) {
	var erased bool
	owners := exclusion.Exclusion{Rule: rule, Source: exclusion.FromOwner}
	err = c.MustGet(db.Fields{&effect.Hides, &effect.DeleteAt, &effect.Deleted, &erased},
		`SELECT hides, purge_at, deleted, erasure <= (SELECT value FROM counters WHERE name = $6) FROM exclusions WHERE `+ByKey,
		Key(owners, db.ErasureDone)...)
	if !erased {
		effect.Erasing, effect.Deleted = effect.Deleted, 0
	}
	return effect, err
}
