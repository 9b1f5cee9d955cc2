package store

import (
	"context"
	"fmt"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/corpus"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
	"github.com/doorstep-bot/doorstep/store/logbook"
)

// Clearing is one kind of deletion that staff can order. They are shown its count first.
type Clearing struct {
	store  *Store
	action audit.Action
	count  func(context.Context, site.Site) (corpus.Surplus, error)
	delete func(context.Context, site.Site) (corpus.SiteSurplus, error)
}

// HiddenPages are those that an exclusion or a setting hides.
func (s *Store) HiddenPages() Clearing {
	return Clearing{store: s, action: audit.DeleteHidden, count: s.countHidden, delete: s.Pages.DeleteHidden}
}

// EarlierVersions include whatever else today's crawl.keep would not have kept.
func (s *Store) EarlierVersions() Clearing {
	return Clearing{store: s, action: audit.DeleteVersions, count: s.Pages.Earlier, delete: s.Pages.DeleteEarlier}
}

// countHidden first catches up with the chores, since no process may be doing them.
func (s *Store) countHidden(ctx context.Context, name site.Site) (corpus.Surplus, error) {
	if err := s.ReviewQueue(ctx); err != nil {
		return nil, err
	}
	published, changed, err := s.unappliedPolicy(ctx)
	if changed != 0 {
		err = s.Pages.NoteAllHidden(ctx, published.At)
	}
	if err != nil {
		return nil, err
	}
	return s.Pages.Hidden(ctx, name)
}

// HiddenAtAGlance is for a screen, which must not wait long for the chores or fail with them.
func (s *Store) HiddenAtAGlance(ctx context.Context, name site.Site) (corpus.Surplus, error) {
	briefly, cancel := context.WithTimeout(ctx, 250*time.Millisecond)
	defer cancel()
	_ = s.ReviewQueue(briefly) // its chore goes on, and reports any failure
	return s.Pages.Hidden(ctx, name)
}

// Count leaves out what a legal hold keeps. An empty name stands for every site.
func (k Clearing) Count(ctx context.Context, name site.Site) (corpus.Surplus, error) {
	return k.count(ctx, name)
}

// Delete keeps to the sites that were counted, erases, and says what has gone.
// It returns ErrLongReader if only the erasing has to wait.
func (k Clearing) Delete(ctx context.Context, counted corpus.Surplus, by audit.By) (deleted corpus.SiteSurplus, err error) {
	var done corpus.Surplus
	for _, one := range counted {
		if err := k.record(ctx, one, by); err != nil {
			return deleted, err
		}
		gone, err := k.delete(ctx, one.Site)
		if err != nil {
			return deleted, err
		}
		done = append(done, gone)
	}
	return done.Total(), k.store.Erase(ctx)
}

// record comes first, so that a deletion that is cut short is in the audit log too.
func (k Clearing) record(ctx context.Context, one corpus.SiteSurplus, by audit.By) error {
	if one.Copies() == 0 {
		return nil
	}
	return k.store.db.Write(ctx, "writing the audit log", db.Background, func(c *db.Conn) error {
		logbook.AuditSite(c, by, k.action, one.Site, fmt.Sprint(one.Site, ": ", one.Copies()))
		return nil
	})
}
