package store

import (
	"context"
	"time"

	"github.com/doorstep-bot/doorstep/internal/site"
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
	c := s.read(ctx)
	cases := list(c, (*Case).fields, `SELECT `+caseColumns+` FROM cases WHERE state {texts $1} AND ($2 = '' OR kind = $2)
		AND ($3 = '' OR id IN (SELECT case_id FROM case_targets WHERE site = $3)) AND (NOT $4 OR state = 'open' AND due_at < $5)
		ORDER BY closed_at IS NOT NULL, closed_at DESC, state, urgent DESC, due_at, id LIMIT $6 OFFSET $7`,
		texts(states), filter.Kind, filter.Site, filter.Overdue, c.now, limit, offset)
	for i := range cases {
		cases[i].Targets = c.targetsOf(cases[i].ID)
	}
	return cases, c.err
}

// CaseCounts sums up the undecided cases.
type CaseCounts struct{ Open, Waiting, Overdue int }

// CountCases counts the undecided cases.
func (s *Store) CountCases(ctx context.Context) (CaseCounts, error) {
	var counts CaseCounts
	c := s.read(ctx)
	c.get(fields{&counts.Open, &counts.Waiting, &counts.Overdue}, `SELECT count(*) FILTER (WHERE state = 'open'), count(*) FILTER (WHERE state = 'waiting'),
		count(*) FILTER (WHERE state = 'open' AND due_at < $1) FROM cases WHERE state IN ('open', 'waiting')`, c.now)
	return counts, c.err
}

// EraseCaseTexts deletes the messages of cases that closed long enough ago, and
// the addresses in those that excluded nothing. A legal hold puts this off.
func (s *Store) EraseCaseTexts(ctx context.Context, after time.Duration) error {
	r := s.read(ctx)
	due := column[int64](r, `SELECT id FROM cases WHERE NOT erased AND NOT hold AND closed_at <= $1`, r.now.Add(-after))
	if len(due) == 0 {
		return r.err
	}
	for _, id := range due {
		err := s.write(ctx, background, func(c *conn) error {
			c.exec(`DELETE FROM messages WHERE case_id = $1`, id)
			c.exec(`DELETE FROM case_targets WHERE case_id IN (SELECT id FROM cases WHERE id = $1 AND (state = 'rejected' OR kind <> 'takedown'))`, id)
			c.exec(`UPDATE cases SET erased = TRUE WHERE id = $1`, id)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return s.obliterate(ctx)
}
