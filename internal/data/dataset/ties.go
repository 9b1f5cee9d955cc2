package dataset

import (
	"errors"
	"fmt"
	"io"

	"github.com/doorstep-bot/doorstep/internal/data/sieve"
)

const (
	// Each round follows ties one step further. Real archives need two at most.
	maxRounds = 20
	// idsAtOnce bounds the memory for ties between files.
	idsAtOnce = 2 << 20
)

var errLateTie = fmt.Errorf("its records are tied to each other in chains of more than %d", maxRounds)

// sift filters a file once. It returns errLateTie if that must be repeated with what it has learnt.
func sift(file sieve.File, out io.Writer, options sieve.Options) (sieve.Result, error) {
	result, err := sieve.Filter(file, out, options)
	if err == nil && result.Ledger != nil && result.Ledger.HasLateTie {
		return result, errLateTie
	}
	return result, err
}

func (r *run) ledgerOf(t *task) (*sieve.Ledger, error) {
	d, err := r.loadDone(t.file, r.exclusions.Basis)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.target(t.Name), err)
	}
	return d.Result.Ledger, nil
}

// settleTies filters a WARC again if it kept a record that is tied to one that went from another.
func (r *run) settleTies() error {
	for range maxRounds {
		archives := r.tasksWhere(func(t *task) bool { return t.isWARC })
		if err := r.ctx.Err(); err != nil || len(archives) < 2 {
			return err
		}
		lost, err := r.lostTies(archives)
		if err != nil || len(lost) == 0 {
			return err
		}
		r.each(r.tasksWhere(func(t *task) bool { return lost[t] != nil }), func(t *task, workers int) error {
			ledger, err := r.ledgerOf(t)
			if err != nil {
				return err
			}
			return r.filter(t, workers, append(ledger.Gone, lost[t]...))
		})
	}
	return errors.New("records in different WARC files are tied to each other in chains that are too long")
}

// lostTies returns for each WARC the records that it needs and that are gone.
func (r *run) lostTies(archives []*task) (map[*task][]sieve.ID, error) {
	lost, gone := map[*task][]sieve.ID{}, map[sieve.ID]bool{}
	for i, t := range archives {
		ledger, err := r.ledgerOf(t)
		if err != nil {
			return nil, err
		}
		for _, id := range ledger.Gone {
			gone[id] = true
		}
		if len(gone) < idsAtOnce && i < len(archives)-1 {
			continue
		}
		for _, other := range archives {
			ledger, err = r.ledgerOf(other)
			if err != nil {
				return nil, err
			}
			for _, id := range ledger.Needed {
				if gone[id] {
					lost[other] = append(lost[other], id)
				}
			}
		}
		clear(gone)
	}
	return lost, nil
}
