package lookout

import (
	"hash/maphash"
	"sync"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

const sitesPerGeneration = 250_000

// memory holds what is known of the sites that were looked up last. One that is forgotten is only looked up again.
type memory struct {
	seed maphash.Seed

	mu           sync.RWMutex
	newer, older map[uint64]knowledge
}

func newMemory() *memory { return &memory{seed: maphash.MakeSeed(), newer: map[uint64]knowledge{}} }

func (m *memory) recall(name site.Site) knowledge {
	key := maphash.String(m.seed, string(name))
	m.mu.RLock()
	defer m.mu.RUnlock()
	if known, found := m.newer[key]; found {
		return known
	}
	return m.older[key]
}

func (m *memory) note(name site.Site, known knowledge) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.newer) >= sitesPerGeneration {
		m.older, m.newer = m.newer, map[uint64]knowledge{}
	}
	m.newer[maphash.String(m.seed, string(name))] = known
}
