package dataset

import (
	"path"
	"strings"
	"sync"

	"github.com/doorstep-bot/doorstep/internal/data/sieve"
)

// archive is a file of the run that an index may name.
type archive struct {
	name string
	// layout is loaded on first use. It is nil for a file that was not filtered here, or is no WARC.
	layout func() *sieve.ArchiveLayout
}

// archives has them by their last names.
type archives map[string][]archive

// newArchives includes failed files and other shards', so that a namesake is not taken for one of them.
func (r *run) newArchives() archives {
	all := archives{}
	add := func(name string, layout func() *sieve.ArchiveLayout) {
		all[path.Base(name)] = append(all[path.Base(name)], archive{name, layout})
	}
	noLayout := func() *sieve.ArchiveLayout { return nil }
	for _, other := range r.others {
		add(other.name, noLayout)
	}
	for _, t := range r.tasks {
		if !t.isWARC || t.Err != nil {
			add(t.Name, noLayout)
			continue
		}
		add(t.Name, sync.OnceValue(func() *sieve.ArchiveLayout {
			ledger, err := r.ledgerOf(t)
			if err != nil {
				return nil
			}
			return ledger.Layout
		}))
	}
	return all
}

// finderFor remembers its answers, since an index names the same few files in all its lines.
func (all archives) finderFor(index string) func(named string) *sieve.ArchiveLayout {
	var found sync.Map
	return func(named string) *sieve.ArchiveLayout {
		known, isKnown := found.Load(named)
		if !isKnown {
			known = all.find(index, named)
			found.Store(named, known)
		}
		layout, _ := known.(*sieve.ArchiveLayout)
		return layout
	}
}

// find returns the WARC that an index means: the only one of that name, the one beside it, or the only one whose path fits.
func (all archives) find(index, named string) *sieve.ArchiveLayout {
	named = path.Clean(strings.ReplaceAll(named, `\`, "/"))
	namesakes := all[path.Base(named)]
	var fitting []archive
	for _, a := range namesakes {
		if len(namesakes) == 1 || a.name == path.Join(path.Dir(index), named) {
			return a.layout()
		}
		if endsWith(a.name, named) || endsWith(named, a.name) {
			fitting = append(fitting, a)
		}
	}
	if len(fitting) != 1 {
		return nil
	}
	return fitting[0].layout()
}

func endsWith(whole, end string) bool { return whole == end || strings.HasSuffix(whole, "/"+end) }
