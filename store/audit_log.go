package store

import (
	"context"
	"iter"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// AuditEntry is one line of the audit log.
type AuditEntry struct {
	ID int64
	At time.Time
	By
	Action  Action
	Subject string
}

// AuditLine is an entry with what it is about.
type AuditLine struct {
	AuditEntry
	Case  int64
	Sites []site.Site
	// ownSite is empty for an entry about a case, whose sites are the case's.
	ownSite site.Site
}

const (
	auditColumns = `id, at, actor, action, subject, reason, coalesce(site, ''), coalesce(case_id, 0)`
	auditTables  = `audit LEFT JOIN audit_topics USING (id)`
)

func (l *AuditLine) fields() db.Fields {
	return db.Fields{&l.ID, &l.At, &l.Actor, &l.Action, &l.Subject, &l.Reason, &l.ownSite, &l.Case}
}

// AuditFilter picks entries. Its zero fields pick any.
type AuditFilter struct {
	Actor  string
	Action Action
	Site   site.Site
	Case   int64
	Window
}

// AuditLog returns entries older than the ID before, newest first; 0 starts at the newest.
func (s *Store) AuditLog(ctx context.Context, before int64, limit int) ([]AuditEntry, error) {
	lines, err := s.FindInAudit(ctx, AuditFilter{}, before, limit)
	var entries []AuditEntry
	for _, line := range lines {
		entries = append(entries, line.AuditEntry)
	}
	return entries, err
}

// FindInAudit is AuditLog with a filter.
func (s *Store) FindInAudit(ctx context.Context, filter AuditFilter, before int64, limit int) ([]AuditLine, error) {
	c := s.readInBulk(ctx, "reading the audit log")
	where := filter.conditions()
	if before > 0 {
		where.And(`id < ?`, before)
	}
	lines := db.List(c, (*AuditLine).fields, `SELECT `+auditColumns+` FROM `+auditTables+` WHERE `+where.SQL()+
		` ORDER BY id DESC LIMIT `+where.Bind(limit), where.Args()...)
	c.nameSites(lines)
	return lines, c.Err
}

// AllInAudit yields every entry that the filter picks, newest first.
func (s *Store) AllInAudit(ctx context.Context, filter AuditFilter) iter.Seq2[AuditLine, error] {
	return paged(func(last AuditLine) ([]AuditLine, error) { return s.FindInAudit(ctx, filter, last.ID, rowsPerRead) })
}

func (f AuditFilter) conditions() *db.Where {
	where := &db.Where{}
	if f.Actor != "" {
		where.And(`actor = ?`, db.Storable(f.Actor))
	}
	if f.Action != "" {
		where.And(`action = ?`, f.Action)
	}
	if f.Case != 0 {
		where.And(`id IN (SELECT id FROM audit_topics WHERE case_id <> 0 AND case_id = ?)`, f.Case)
	}
	if f.Site != "" {
		where.And(`id IN (SELECT id FROM audit_topics WHERE site <> '' AND site = ?
			UNION ALL SELECT audit_id FROM burst_sites WHERE site = `+where.Bind(f.Site)+`
			UNION ALL SELECT id FROM audit_topics WHERE case_id <> 0 AND case_id IN (`+casesAbout(where, f.Site)+`))`, f.Site)
	}
	if !f.From.IsZero() {
		where.And(`at >= ?`, f.From)
	}
	if !f.To.IsZero() {
		where.And(`at < ?`, f.To)
	}
	return where
}

func (c *conn) nameSites(lines []AuditLine) {
	var ids db.IDList
	for _, line := range lines {
		ids = append(ids, line.Case)
	}
	sites := c.sitesOfCases(ids)
	for i, line := range lines {
		lines[i].Sites = sites[line.Case]
		if line.ownSite != "" {
			lines[i].Sites = []site.Site{line.ownSite}
		}
	}
}
