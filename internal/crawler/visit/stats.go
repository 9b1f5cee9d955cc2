package visit

import (
	"maps"
	"sync"

	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

// Counts is what a Visitor has done since it started.
type Counts struct {
	Requests int
	Bytes    int64
	Outcomes map[frontier.Outcome]int
}

// Stats counts the steps that are committed.
type Stats struct {
	mu     sync.Mutex
	counts Counts
}

// Snapshot returns the counts so far.
func (s *Stats) Snapshot() Counts {
	s.mu.Lock()
	defer s.mu.Unlock()
	counts := s.counts
	counts.Outcomes = maps.Clone(counts.Outcomes)
	return counts
}

func (s *Stats) count(step *store.Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case step.Fetch != nil:
		s.counts.Requests++
		s.counts.Bytes += step.Fetch.Bytes
		s.counts.Outcomes[step.Fetch.Outcome]++
	case step.Entry != nil:
		s.counts.Outcomes[step.Entry.Outcome]++
	}
}
