package exclusions

import (
	"context"
	"slices"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/dnsrecord"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/logbook"
)

// FollowRecords makes the exclusions with the source dns agree with what was found, in short transactions.
// It writes nothing where they already do, so a site without a record leaves no trace.
func (s *Store) FollowRecords(ctx context.Context, findings ...dnsrecord.Finding) error {
	var news []dnsrecord.Finding
	for _, finding := range findings {
		inForce, err := At(s.db.Read(ctx, "reading a record's exclusions"), finding.Rules())
		if err != nil {
			return err
		}
		if !finding.Plan(inForce).IsEmpty() {
			news = append(news, finding)
		}
	}
	return db.ForEach(ctx, s.db, "following an opt-out record", news, followRecord)
}

// followRecord adds before it lifts, so that no reader of the feed sees a site open in between.
func followRecord(c *db.Conn, finding dnsrecord.Finding) error {
	Lock(c)
	inForce, err := At(c, finding.Rules())
	if err != nil {
		return err
	}
	plan := finding.Plan(inForce)
	if _, err := Add(c, plan.Add); err != nil {
		return err
	}
	for _, e := range plan.Add {
		noteSeen(c, []site.Site{e.Site})
	}
	isOfRecord := func(e exclusion.Exclusion) bool { return e.Source == exclusion.FromDNS }
	for _, e := range plan.Lift {
		if _, err := Remove(c, []site.Rule{e.Rule}, e.Uses, isOfRecord); err != nil {
			return err
		}
		logbook.AuditRule(c, audit.ByRecord, audit.Lift, e.Rule, e.Uses)
	}
	return c.Err
}

const ofRecordsAt = `site {texts $1} AND path = '' AND source = 'dns'`

// noteSeen plans the next look-up, and sooner if a deletion is waiting for one.
func noteSeen(c *db.Conn, names []site.Site) {
	c.Exec(`UPDATE exclusions SET seen_at = $2, ask_at = CASE WHEN purge_at > $2 AND purge_at < $3 THEN purge_at ELSE $3 END WHERE `+ofRecordsAt,
		db.Texts(names), c.Now, c.Now.Add(dnsrecord.RecheckAfter))
}

// ClaimRechecks returns some sites whose records are due to be looked up again.
// They are due once more after dnsrecord.RetryAfter, unless NoteRechecked is called.
func (s *Store) ClaimRechecks(ctx context.Context, most int) (names []site.Site, err error) {
	due, err := dueRechecks(s.db.Read(ctx, "finding records to look up"), 1)
	if err != nil || len(due) == 0 {
		return nil, err
	}
	err = s.db.Write(ctx, "claiming records to look up", db.Background, func(c *db.Conn) (err error) {
		Lock(c)
		names, err = dueRechecks(c, most)
		c.Exec(`UPDATE exclusions SET ask_at = $2 WHERE `+ofRecordsAt, db.Texts(names), c.Now.Add(dnsrecord.RetryAfter))
		return err
	})
	return names, err
}

func dueRechecks(c *db.Conn, most int) ([]site.Site, error) {
	const ofRecords = `SELECT site FROM exclusions WHERE source = 'dns' AND `
	names := db.Column[site.Site](c, ofRecords+`ask_at IS NULL UNION ALL `+ofRecords+`ask_at <= $1 LIMIT $2`, c.Now, most)
	slices.Sort(names)
	return slices.Compact(names), c.Err
}

// NoteRechecked is for sites whose findings are certain, and have been followed.
func (s *Store) NoteRechecked(ctx context.Context, names []site.Site) error {
	return s.db.Write(ctx, "noting that records were looked up", db.Background, func(c *db.Conn) error {
		Lock(c)
		noteSeen(c, names)
		return nil
	})
}
