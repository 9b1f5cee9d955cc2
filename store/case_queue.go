package store

import (
	"context"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// CaseFilter picks cases. The zero filter is every undecided one.
type CaseFilter struct {
	State    CaseState
	AnyState bool
	Kind     CaseKind
	Site     site.Site
	Overdue  bool
	// Assignee and Unassigned together pick both.
	Assignee   string
	Unassigned bool
	// Among keeps only what a search has found.
	Among *Mentions
}

// Queue returns cases with their targets: those for staff to act on first, the
// most urgent of them at the top, and decided ones newest first.
func (s *Store) Queue(ctx context.Context, filter CaseFilter, offset, limit int) ([]Case, error) {
	c := s.readInBulk(ctx, "listing cases")
	list := func(condition, order string, limit int) db.IDList {
		where := filter.conditions(c.Now)
		where.And(condition)
		return db.Column[int64](c, `SELECT id FROM cases WHERE `+where.SQL()+` ORDER BY `+order+` LIMIT `+where.Bind(limit), where.Args()...)
	}
	// Each half has an index of its own.
	var ids db.IDList
	onlyDecided := !filter.AnyState && filter.State != "" && (&Case{State: filter.State}).Closed()
	if !onlyDecided {
		ids = list(`closed_at IS NULL`, `state, urgent DESC, due_at, id`, offset+limit)
	}
	if room := offset + limit - len(ids); room > 0 && (onlyDecided || filter.AnyState) {
		ids = append(ids, list(`closed_at IS NOT NULL`, `closed_at DESC, id DESC`, room)...)
	}
	ids = ids[min(offset, len(ids)):]
	cases := db.List(c, (*Case).fields, `SELECT `+caseColumns+` FROM cases WHERE id {ids $1}`, ids)
	slices.SortFunc(cases, func(a, b Case) int { return slices.Index(ids, a.ID) - slices.Index(ids, b.ID) })
	for i := range cases {
		c.loadTargets(&cases[i])
	}
	return cases, c.Err
}

// CasesAfter returns cases without their targets, in the order of their numbers, so that paging misses none.
func (s *Store) CasesAfter(ctx context.Context, states []CaseState, after int64, limit int) ([]Case, error) {
	c := s.readInBulk(ctx, "listing cases")
	cases := db.List(c, (*Case).fields, `SELECT `+caseColumns+` FROM cases WHERE id > $1 AND state || '' {texts $2} ORDER BY id LIMIT $3`,
		after, db.Texts(states), limit)
	for i, k := range cases {
		if k.WillDelete() {
			c.loadTargets(&k)
			cases[i].OtherHolds = c.reachOfOtherHolds(&k)
		}
	}
	return cases, c.Err
}

func (f CaseFilter) conditions(now time.Time) *db.Where {
	where := &db.Where{}
	// Spelt so that the index that gives the order is used, and not the one of states.
	if f.State != "" && !f.AnyState {
		where.And(`state || '' = ?`, f.State)
	}
	if f.Overdue {
		where.And(`state || '' = 'open' AND due_at < ?`, now)
	}
	if f.Kind != "" {
		where.And(`kind || '' = ?`, f.Kind)
	}
	if f.Site != "" {
		where.And(`id IN (` + casesAbout(where, f.Site) + `)`)
	}
	if f.Assignee != "" || f.Unassigned {
		where.And(`assignee = '' AND ? OR assignee <> '' AND assignee = ?`, f.Unassigned, db.Storable(f.Assignee))
	}
	if f.Among != nil {
		where.And(`id {ids ?}`, f.Among.cases)
	}
	return where
}

// CaseCounts sums up the undecided cases.
type CaseCounts struct{ Open, Waiting, Overdue int }

// CountCases counts the undecided cases.
func (s *Store) CountCases(ctx context.Context) (CaseCounts, error) {
	const inState = `(SELECT count(*) FROM cases WHERE state = `
	var counts CaseCounts
	c := s.readInBulk(ctx, "counting cases")
	c.Get(db.Fields{&counts.Open, &counts.Waiting, &counts.Overdue},
		`SELECT `+inState+`'open'), `+inState+`'waiting'), `+inState+`'open' AND due_at < $1)`, c.Now)
	return counts, c.Err
}
