package exclusions

import (
	"cmp"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/policies"
)

// An exclusion's purge_at says when its pages are to be deleted. It is NULL where none are waiting.

// addedAt is when an exclusion came into this store, which may be long after its since.
const addedAt = `coalesce((SELECT max(at) FROM changes WHERE op = 'add' AND changes.site = exclusions.site AND changes.path = exclusions.path
	AND changes.scope = exclusions.scope AND changes.source = exclusions.source AND (changes.uses | exclusions.uses) = exclusions.uses), since)`

// GraceEnd returns when an exclusion's grace ends or has ended, also where it had no pages of its own to wait for that.
func GraceEnd(c *db.Conn, e exclusion.Exclusion, crawl policy.Crawl) (time.Time, error) {
	planned, added := time.Time{}, c.Now
	c.Get(db.Fields{&planned, &added}, `SELECT purge_at, `+addedAt+` FROM exclusions WHERE `+ByKey, Key(e)...)
	return cmp.Or(planned, corpus.GraceEnds(added, crawl)), c.Err
}

// StartGrace plans another deletion for an exclusion, unless one is waiting.
func StartGrace(c *db.Conn, e exclusion.Exclusion, crawl policy.Crawl) {
	c.Exec(`UPDATE exclusions SET purge_at = $6 WHERE purge_at IS NULL AND `+ByKey, Key(e, corpus.GraceEnds(c.Now, crawl))...)
}

// DeleteNow makes exclusions hide their pages whatever the policy says, and ends their grace.
func DeleteNow(c *db.Conn, added []exclusion.Exclusion) {
	for _, e := range added {
		c.Exec(`UPDATE exclusions SET hides = TRUE, purge_at = $6 WHERE `+ByKey, Key(e, c.Now)...)
	}
}

// AdoptPolicy applies a new policy to exclusions that were made under the old. Deletions are
// only brought forward, since owners were promised the earlier terms.
func AdoptPolicy(c *db.Conn, old, next policy.Policy) {
	if next.Crawl.OnOptOut == policy.RemoveOnOptOut && next.Crawl.RemovalGrace < old.Crawl.RemovalGrace {
		// Most began their grace at their own date, which saves looking for their change.
		const graceStart = `CASE WHEN purge_at = since + $2 THEN since ELSE {greatest}(purge_at - $2, ` + addedAt + `) END`
		c.Exec(`UPDATE exclusions SET purge_at = {least}(purge_at, `+graceStart+` + $1) WHERE purge_at IS NOT NULL`,
			next.Crawl.RemovalGrace.Std(), old.Crawl.RemovalGrace.Std())
	}
	graceEnds := corpus.GraceEnds(c.Now, next.Crawl)
	nowHiding := slices.DeleteFunc(slices.Clone(exclusion.Sources), func(source exclusion.Source) bool {
		ofSite := exclusion.Exclusion{Rule: site.Rule{Scope: site.ScopeSite}, Source: source}
		return corpus.Hides(ofSite, old.Crawl) || !corpus.Hides(ofSite, next.Crawl)
	})
	if len(nowHiding) > 0 {
		c.Exec(`UPDATE exclusions SET hides = TRUE, purge_at = $2 WHERE NOT hides AND path = '' AND source {texts $1}`, db.Texts(nowHiding), graceEnds)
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
