package exclusions

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/doorstep-bot/doorstep/internal/domain/feed"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store/internal/db"
)

// nameList is every excluded site's name in memory, since neither engine can look
// through a million for a piece of one in the time that a page may take. It only
// offers candidates, so a name that has been lifted can stay in it.
type nameList struct {
	mu sync.Mutex
	// lines has a line for each name, with its Unicode spelling after a space if that differs.
	lines []byte
	// position is the last change that it reflects, once it is loaded.
	position feed.Position
	loaded   bool
}

func (l *nameList) add(name site.Site) {
	l.lines = append(l.lines, name...)
	if strings.Contains(string(name), "xn--") {
		l.lines = append(append(l.lines, ' '), name.Unicode()...)
	}
	l.lines = append(l.lines, '\n')
}

// ListNames brings the list that Find uses up to date, so that a search need not.
func (s *Store) ListNames(ctx context.Context) error {
	_, err := s.nameLines(ctx)
	return err
}

func (s *Store) nameLines(ctx context.Context) ([]byte, error) {
	const namesPerRead = 20_000
	l := s.names
	l.mu.Lock()
	defer l.mu.Unlock()
	c := s.db.ReadInBulk(ctx, "listing excluded names")
	last := end(c)
	if errors.Is(CheckPosition(c, l.position), feed.ErrRewound) {
		l.loaded = false
	}
	var name site.Site
	if !l.loaded {
		l.lines, l.position = nil, last
		for before := -1; before != len(l.lines); {
			before = len(l.lines)
			c.Each(db.Fields{&name}, func() { l.add(name) }, `SELECT DISTINCT site FROM exclusions WHERE site > $1 ORDER BY site LIMIT $2`, name, namesPerRead)
		}
		l.loaded = c.Err == nil
	}
	for from := l.position.Seq; from < last.Seq && c.Err == nil; from += namesPerRead {
		c.Each(db.Fields{&name}, func() { l.add(name) }, `SELECT site FROM changes WHERE seq > $1 AND seq <= $2 AND op = 'add' AND effective`,
			from, min(from+namesPerRead, last.Seq))
	}
	if c.Err == nil {
		l.position = last
	}
	return l.lines, c.Err
}

// firstContaining returns, in order, the first names after one that contain a text.
func firstContaining(lines []byte, text string, after site.Site, limit int) (names []site.Site) {
	keepFirst := func() {
		slices.Sort(names)
		names = slices.Compact(names)
		names = names[:min(len(names), limit)]
	}
	var beyond site.Site // no name from here on can be among the first
	for {
		at := bytes.Index(lines, []byte(text))
		if at < 0 {
			keepFirst()
			return names
		}
		start, end := bytes.LastIndexByte(lines[:at], '\n')+1, at+bytes.IndexByte(lines[at:], '\n')
		name, _, _ := bytes.Cut(lines[start:end], []byte(" "))
		lines = lines[end+1:]
		if string(name) <= string(after) || beyond != "" && string(name) >= string(beyond) {
			continue
		}
		names = append(names, site.Site(name))
		if len(names) < 2*limit {
			continue
		}
		keepFirst()
		if len(names) == limit {
			beyond = names[limit-1]
		}
	}
}
