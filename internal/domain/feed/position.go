// Package feed names places in the store's numbered records. A store that is rewound gives
// its numbers out again, so a place is known by a random mark as well.
package feed

import (
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
)

// Mark tells an entry from one with the same number in any other history of the store.
type Mark int64

// Unmarked is the mark of a feed's start, and of entries from before format 13.
const Unmarked Mark = 0

// markLimit keeps a mark within six bytes, which any reader of JSON holds exactly.
const markLimit = 1 << 47

// NewMark returns a random one.
func NewMark() Mark { return 1 + rand.N[Mark](markLimit-1) }

func (m Mark) String() string { return strconv.FormatInt(int64(m), 16) }

// Position is the place just after an entry. Its zero value is the start.
type Position struct {
	Seq  int64
	Mark Mark
}

// ErrRewound means that a position is not in the feed as it now stands.
var ErrRewound = errors.New("the position is from another store, or from before this one was restored")

// String is the bare number for an unmarked entry, as cursors were before format 13.
func (p Position) String() string {
	number := strconv.FormatInt(p.Seq, 10)
	if p.Mark == Unmarked {
		return number
	}
	return number + "-" + p.Mark.String()
}

// ParsePosition reads what String wrote.
func ParsePosition(text string) (Position, error) {
	number, spelt, isMarked := strings.Cut(text, "-")
	seq, err := strconv.ParseInt(number, 10, 64)
	if err != nil || !isMarked {
		return Position{Seq: seq}, err
	}
	mark, err := strconv.ParseInt(spelt, 16, 64)
	return Position{Seq: seq, Mark: Mark(mark)}, err
}
