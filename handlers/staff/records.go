package staff

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/data/export"
	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/dates"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/accounts"
	"github.com/doorstep-bot/doorstep/store/reports"
	"github.com/doorstep-bot/doorstep/templates/console"
)

const (
	eventsOnSitePage = 20
	eventsPerPage    = 200
	mostEventsPassed = 10_000
)

// events returns a part of a site's timeline, newest first.
func (s *server) events(x *exchange, passed, most int) (entries []reports.TimelineEntry, hasOlder bool, err error) {
	entries, err = s.Store.Reports.Timeline(x.ctx, x.site, passed+most+1)
	slices.Reverse(entries)
	entries = entries[min(passed, len(entries)):]
	return entries[:min(len(entries), most)], len(entries) > most, err
}

func (s *server) history(x *exchange) error {
	passed := int(min(x.after(), mostEventsPassed))
	entries, hasOlder, err := s.events(x, passed, eventsPerPage)
	if err != nil {
		return err
	}
	var cursor string
	if hasOlder {
		cursor = strconv.Itoa(passed + eventsPerPage)
	}
	return x.render(console.History(x.view, x.site, entries, cursor, passed == mostEventsPassed))
}

func (s *server) signedHistory(x *exchange) error {
	signed, err := export.SignedHistory(x.ctx, s.Store, s.Policy().Policy, x.site, export.WriteTimeline)
	if err != nil {
		return err
	}
	if err := s.Store.Logbook.Audit(x.ctx, x.actor(), audit.Export, "signed history of "+string(x.site)); err != nil {
		return err
	}
	return x.download("history-"+x.site.InFileName()+".txt", signed)
}

// day reads a date field, which may be empty.
func (x *exchange) day(field string) time.Time {
	typed := x.form.Values.Get(field)
	day, err := time.Parse(time.DateOnly, typed)
	if typed != "" && err != nil {
		x.form.Refuse(field, "problem_date")
	}
	return day
}

// days reads a first and a last day. The window is open at an end that has none.
func (x *exchange) days() dates.Window {
	first, last := x.day("from"), x.day("to")
	if last.IsZero() {
		return dates.Window{From: first}
	}
	if last.Before(first) {
		x.form.Refuse("to", "problem_period")
	}
	return export.Days(first, last)
}

// optionalSite reads a filter's site.
func (x *exchange) optionalSite() site.Site {
	typed := strings.TrimSpace(x.form.Values.Get("site"))
	if typed == "" {
		return ""
	}
	address, err := site.ParseToJudge(typed)
	if err != nil {
		x.form.RefuseAddress("site", typed, err)
	}
	return address.Site
}

func (x *exchange) auditFilter() reports.AuditFilter {
	filter := reports.AuditFilter{Actor: strings.TrimSpace(x.form.Values.Get("actor")), Site: x.optionalSite(), Window: x.days()}
	if name, err := accounts.CanonicalName(filter.Actor); err == nil {
		filter.Actor = name
	}
	if x.form.Values.Get("action") != "" {
		filter.Action = web.Choice(&x.form, "action", audit.Actions)
	}
	x.form.Values.Set("case", strings.TrimPrefix(strings.TrimSpace(x.form.Values.Get("case")), "#"))
	filter.Case = int64(web.Whole(&x.form, "case", math.MaxInt32))
	return filter
}

func (s *server) audit(x *exchange) error {
	filter := x.auditFilter()
	if !x.form.OK() {
		return x.render(console.AuditLog(x.view, x.form, nil, ""))
	}
	lines, err := s.Store.Reports.AuditLog(x.ctx, filter, x.after(), rowsPerPage+1)
	if err != nil {
		return err
	}
	lines, cursor := onePage(lines, func(last reports.AuditLine) string { return strconv.FormatInt(last.ID, 10) })
	return x.render(console.AuditLog(x.view, x.form, lines, cursor))
}

func (s *server) exportAudit(x *exchange) error {
	filter := x.auditFilter()
	if !x.form.OK() {
		return x.render(console.AuditLog(x.view, x.form, nil, ""))
	}
	// In memory, so that a failure half-way cannot pass for a shorter log.
	var file bytes.Buffer
	ctx := x.unhurried()
	if err := export.WriteAudit(&file, s.Store.Reports.WholeAuditLog(ctx, filter)); err != nil {
		return err
	}
	if err := s.Store.Logbook.Audit(ctx, x.actor(), audit.Export, "audit log"); err != nil {
		return err
	}
	return x.download("audit.csv", file.Bytes())
}

func (x *exchange) download(name string, file []byte) error {
	web.Attach(x.w, name)
	_, _ = x.w.Write(file) // the reader has gone
	return nil
}

// reportRows is for this year so far, unless the form says otherwise.
func (s *server) reportRows(x *exchange) ([]reports.ReportRow, error) {
	for field, unset := range map[string]string{"from": x.view.Now.Format("2006") + "-01-01", "to": x.view.Now.Format(time.DateOnly)} {
		x.form.Values.Set(field, cmp.Or(x.form.Values.Get(field), unset))
	}
	window := x.days()
	if !x.form.OK() {
		return nil, nil
	}
	return s.Store.Reports.Transparency(x.ctx, window)
}

func (s *server) report(x *exchange) error {
	rows, err := s.reportRows(x)
	if err != nil {
		return err
	}
	return x.render(console.Report(x.view, x.form, rows))
}

func (s *server) exportReport(x *exchange) error {
	rows, err := s.reportRows(x)
	if err != nil {
		return err
	}
	if !x.form.OK() {
		return x.render(console.Report(x.view, x.form, nil))
	}
	var file bytes.Buffer
	if err := export.WriteReport(&file, rows); err != nil {
		return err
	}
	return x.download("report.csv", file.Bytes())
}
