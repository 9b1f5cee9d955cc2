package sieve

import (
	"crypto/sha256"
	"sort"
	"strings"
)

// ID stands for the ID of a WARC record.
type ID [16]byte

func idOf(spelt string) ID {
	hash := sha256.Sum256([]byte(strings.ToLower(strings.Trim(spelt, "<> "))))
	return ID(hash[:len(ID{})])
}

// partnerOf stands for any record that calls itself concurrent to this one.
func partnerOf(spelt string) ID {
	id := idOf(spelt)
	id[0]++
	return id
}

// Ledger is what other files need to know about a filtered WARC.
type Ledger struct {
	// Gone are the records that went.
	Gone []ID
	// Needed are those that kept records are tied to, and that were not seen to stay.
	// If one of them goes, here or elsewhere, the file must be filtered again.
	Needed []ID
	Cuts   Cuts
	// Repacked means that Cuts do not say where the records now are.
	Repacked bool
}

// Cut is a run of bytes that went.
type Cut struct {
	From, To int64
	// Before is how many bytes had gone before it.
	Before int64
}

// Cuts are in the order of the file.
type Cuts []Cut

func (c Cuts) with(from, to int64) Cuts {
	if len(c) == 0 {
		return Cuts{{From: from, To: to}}
	}
	last := &c[len(c)-1]
	if last.To == from {
		last.To = to
		return c
	}
	return append(c, Cut{From: from, To: to, Before: last.Before + last.To - last.From})
}

// Move returns where a byte of the input is in the output, if it is there.
func (c Cuts) Move(offset int64) (moved int64, isThere bool) {
	next := sort.Search(len(c), func(i int) bool { return c[i].From > offset })
	if next == 0 {
		return offset, true
	}
	cut := c[next-1]
	return offset - cut.Before - (cut.To - cut.From), offset >= cut.To
}
