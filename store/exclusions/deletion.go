package exclusions

import (
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// An exclusion's grace_end is the date of deletion that it was given, and stays. Its purge_at is
// when the chores next look for its pages, and is NULL where none are waiting.

// GraceEnd returns the date, past or to come, on which an exclusion deletes its pages. It is zero
// for one that only hides, and for a takedown. No legal hold changes it.
func GraceEnd(c *db.Conn, e exclusion.Exclusion) (time.Time, error) {
	graceEnd := db.Value[time.Time](c, `SELECT grace_end FROM exclusions WHERE `+ByKey, Key(e)...)
	return graceEnd, c.Err
}

// StartGrace plans another deletion for an exclusion that deletes, unless one is waiting.
func StartGrace(c *db.Conn, e exclusion.Exclusion, crawl policy.Crawl) {
	c.Exec(`UPDATE exclusions SET grace_end = $6, purge_at = $6 WHERE grace_end IS NOT NULL AND purge_at IS NULL AND `+ByKey,
		Key(e, corpus.GraceEnds(c.Now, crawl))...)
}

// DeleteNow makes exclusions hide their pages whatever the policy says, and ends their grace.
func DeleteNow(c *db.Conn, added []exclusion.Exclusion) {
	for _, e := range added {
		c.Exec(`UPDATE exclusions SET hides = TRUE, hides_by_setting = FALSE, grace_end = $6, purge_at = $6 WHERE `+ByKey, Key(e, c.Now)...)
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

// DueDeletions returns some of those that are due. A record's waits until DNS has shown that it outlasted the grace.
func DueDeletions(c *db.Conn) (deletions []Deletion, err error) {
	due, err := Where(c, `purge_at <= $1 AND (source <> 'dns' OR seen_at >= purge_at) LIMIT 100`, c.Now)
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
func (d Deletion) NoteSpared(c *db.Conn) { NoteSpared(c, d.exclusion) }

// NoteSpared has an exclusion delete its pages again when any hold ends.
func NoteSpared(c *db.Conn, e exclusion.Exclusion) {
	c.Exec(`UPDATE exclusions SET spared = TRUE WHERE `+ByKey, Key(e)...)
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
