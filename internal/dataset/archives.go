package dataset

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/doorstep-bot/doorstep/internal/sieve"
)

const (
	// Each round follows ties one step further. Real archives need two at most.
	maxRounds = 20
	// idsAtOnce bounds the memory for ties between files.
	idsAtOnce = 2 << 20
)

var errLateTie = fmt.Errorf("its records are tied to each other in chains of more than %d", maxRounds)

// sift is sieve.Filter that returns errLateTie if it must be repeated with what it has learnt.
func sift(file sieve.File, out io.Writer, options sieve.Options) (sieve.Result, error) {
	result, err := sieve.Filter(file, out, options)
	if err != nil || result.Ledger == nil {
		return result, err
	}
	gone := map[sieve.ID]bool{}
	addAll(gone, result.Ledger.Gone)
	if len(among(result.Ledger.Needed, gone)) > 0 {
		return result, errLateTie
	}
	return result, nil
}

func addAll(set map[sieve.ID]bool, ids []sieve.ID) {
	for _, id := range ids {
		set[id] = true
	}
}

func among(ids []sieve.ID, set map[sieve.ID]bool) []sieve.ID {
	return slices.DeleteFunc(slices.Clone(ids), func(id sieve.ID) bool { return !set[id] })
}

func (r *run) ledgerOf(t *task) (*sieve.Ledger, error) {
	d, err := r.loadDone(t.input, r.exclusions.Basis)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.target(t.name), err)
	}
	return d.Result.Ledger, nil
}

// settleTies filters a WARC again if it kept a record that is tied to one that went from another.
func (r *run) settleTies() error {
	for range maxRounds {
		archives := r.tasksWhere(func(t *task) bool { return t.isWARC })
		if len(archives) < 2 || r.ctx.Err() != nil {
			return nil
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
		addAll(gone, ledger.Gone)
		if len(gone) < idsAtOnce && i < len(archives)-1 {
			continue
		}
		for _, other := range archives {
			if ledger, err = r.ledgerOf(other); err != nil {
				return nil, err
			}
			if ids := among(ledger.Needed, gone); len(ids) > 0 {
				lost[other] = append(lost[other], ids...)
			}
		}
		clear(gone)
	}
	return lost, nil
}

// archive is a file of the run that an index may name.
type archive struct {
	name string
	// cuts loads them on first use, and reports whether they can be relied on.
	cuts func() (sieve.Cuts, bool)
}

// archives has them by their last names.
type archives map[string][]archive

// newArchives includes failed files and other shards', so that a namesake is not taken for one of them.
func (r *run) newArchives() archives {
	all := archives{}
	add := func(name string, cuts func() (sieve.Cuts, bool)) {
		all[path.Base(name)] = append(all[path.Base(name)], archive{name, cuts})
	}
	for _, name := range r.Others {
		add(name, unknownCuts)
	}
	for _, t := range r.tasks {
		if !t.isWARC || t.Err != nil {
			add(t.name, unknownCuts)
			continue
		}
		add(t.name, sync.OnceValues(func() (sieve.Cuts, bool) {
			ledger, err := r.ledgerOf(t)
			if err != nil {
				return nil, false
			}
			return ledger.Cuts, !ledger.Repacked
		}))
	}
	return all
}

func unknownCuts() (sieve.Cuts, bool) { return nil, false }

// cutsOf finds the WARC that an index means: the one beside it, or else the only one whose path fits.
func (all archives) cutsOf(index *task, named string) (sieve.Cuts, bool) {
	named = path.Clean(strings.ReplaceAll(named, `\`, "/"))
	namesakes := all[path.Base(named)]
	var fitting []archive
	for _, a := range namesakes {
		if a.name == path.Join(path.Dir(index.name), named) {
			return a.cuts()
		}
		if endsWith(a.name, named) || endsWith(named, a.name) || len(namesakes) == 1 && strings.HasPrefix(named, "../") {
			fitting = append(fitting, a)
		}
	}
	if len(fitting) != 1 {
		return nil, false
	}
	return fitting[0].cuts()
}

func endsWith(whole, end string) bool { return whole == end || strings.HasSuffix(whole, "/"+end) }
