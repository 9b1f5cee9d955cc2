package store

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// CaseFilter picks cases. The zero filter is every undecided one.
type CaseFilter struct {
	State    CaseState
	AnyState bool
	Kind     CaseKind
	Site     site.Site
	Overdue  bool
}

// Queue returns cases with their targets: those for staff to act on first, the
// most urgent of them at the top, and decided ones newest first.
func (s *Store) Queue(ctx context.Context, filter CaseFilter, offset, limit int) ([]Case, error) {
	states := []CaseState{CaseOpen, CaseWaiting}
	switch {
	case filter.AnyState:
		states = CaseStates
	case filter.State != "":
		states = []CaseState{filter.State}
	}
	c := s.readInBulk(ctx, "listing cases")
	cases := db.List(c, (*Case).fields, `SELECT `+caseColumns+` FROM cases WHERE state {texts $1} AND ($2 = '' OR kind = $2)
		AND ($3 = '' OR id IN (SELECT case_id FROM case_targets WHERE site = $3)) AND (NOT $4 OR state = 'open' AND due_at < $5)
		ORDER BY closed_at IS NOT NULL, closed_at DESC, state, urgent DESC, due_at, id LIMIT $6 OFFSET $7`,
		db.Texts(states), filter.Kind, filter.Site, filter.Overdue, c.Now, limit, offset)
	for i := range cases {
		cases[i].Targets = c.targetsOf(cases[i].ID)
	}
	return cases, c.Err
}

// CaseCounts sums up the undecided cases.
type CaseCounts struct{ Open, Waiting, Overdue int }

// CountCases counts the undecided cases.
func (s *Store) CountCases(ctx context.Context) (CaseCounts, error) {
	var counts CaseCounts
	c := s.read(ctx, "counting cases")
	c.Get(db.Fields{&counts.Open, &counts.Waiting, &counts.Overdue}, `SELECT count(*) FILTER (WHERE state = 'open'), count(*) FILTER (WHERE state = 'waiting'),
		count(*) FILTER (WHERE state = 'open' AND due_at < $1) FROM cases WHERE state IN ('open', 'waiting')`, c.Now)
	return counts, c.Err
}
