package console

import (
	"time"

	"github.com/a-h/templ"

	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
)

// These keep the signatures that programs outside this module may use.

// Login is SignIn with passwords only.
func Login(v View, f form) templ.Component { return SignIn(v, f, Carried{}, false) }

// NewCase is CaseEntry without formal notices.
func NewCase(v View, f form) templ.Component { return CaseEntry(v, f, config.Cases{}) }

// Queue is CaseQueue without reviewers to filter by.
func Queue(v View, f form, cases []store.Case, cursor string) templ.Component {
	return CaseQueue(v, f, CaseList{Cases: cases, Cursor: cursor})
}

// Burst is the first page of BurstPreview.
func Burst(v View, f form, count int, first []store.Exclusion) templ.Component {
	return BurstPreview(v, f, count, first, "")
}

// Audit is AuditLog without the sites.
func Audit(v View, entries []store.AuditEntry, cursor string) templ.Component {
	lines := make([]store.AuditLine, len(entries))
	for i, entry := range entries {
		lines[i].AuditEntry = entry
	}
	return AuditLog(v, form{}, lines, cursor)
}

func (s *Summary) allBursts() (all []store.Burst) {
	for _, hour := range s.Bursts {
		all = append(all, store.Burst{Window: store.Window{From: hour.From, To: hour.From.Add(time.Hour)}, Count: hour.Count})
	}
	return append(all, s.SlidingBursts...)
}

// Lift is LiftPreview without the takedowns.
func Lift(v View, f form, e store.Exclusion) templ.Component { return LiftPreview(v, f, e, nil) }

// Sites is SiteTable without the figures.
func Sites(v View, names []site.Site, cursor string) templ.Component {
	lines := make([]store.SiteLine, len(names))
	for i, name := range names {
		lines[i].Site = name
	}
	return SiteTable(v, lines, cursor)
}

// StoredPage is PageVersion for the latest, without the others.
func StoredPage(v View, stored *store.StoredPage) templ.Component {
	return PageVersion(v, stored, &stored.Page, nil)
}
