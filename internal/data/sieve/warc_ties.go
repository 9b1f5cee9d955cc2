package sieve

import (
	"errors"
	"maps"
	"slices"
)

// ties decides about records by their addresses, and by the records that they are tied to.
type ties struct {
	*filtering
	gone   map[ID]bool
	needed []ID
	// recent has the last records that stayed. Nearly every tie is to one of them.
	recent [32]ID
}

func (f *filtering) newTies() *ties {
	t := &ties{filtering: f, gone: map[ID]bool{}}
	for _, id := range f.Gone {
		t.gone[id] = true
	}
	return t
}

func (t *ties) isGone(id ID) bool { return t.gone[id] }

func (t *ties) ledger() *Ledger {
	gone := slices.AppendSeq(make([]ID, 0, len(t.gone)), maps.Keys(t.gone))
	return &Ledger{Gone: gone, Needed: t.needed, HasLateTie: slices.ContainsFunc(t.needed, t.isGone)}
}

// decide also counts the record.
func (t *ties) decide(h warcHeader) (stays bool) {
	v, hasPage := t.judgeTargets(h)
	needed := neededBy(h, hasPage)
	if slices.ContainsFunc(needed, t.isGone) {
		v = verdict{fate: removed}
	}
	t.count(v, "record", t.Kept+t.Removed+t.Rejected+1)
	if !v.stays() {
		t.noteGone(h)
		return false
	}
	for _, id := range needed {
		if !slices.Contains(t.recent[:], id) {
			t.needed = append(t.needed, id)
		}
	}
	t.recent[t.Kept%int64(len(t.recent))] = idOf(h.id)
	return true
}

func (t *ties) noteGone(h warcHeader) {
	if h.id != "" {
		t.gone[idOf(h.id)] = true
	}
	for _, other := range h.concurrent {
		if !t.isGone(idOf(other)) {
			t.gone[partnerOf(other)] = true
		}
	}
}

// neededBy lists what a record goes with. One that has a page of its own does not go just because another names it.
func neededBy(h warcHeader, hasPage bool) (needed []ID) {
	if h.kind == "warcinfo" {
		return nil
	}
	for _, other := range slices.Concat(h.concurrent, h.refersTo) {
		needed = append(needed, idOf(other))
	}
	if !hasPage && h.id != "" {
		needed = append(needed, partnerOf(h.id))
	}
	return needed
}

var (
	errMalformedHeader = errors.New("a line of its header is no field")
	errNoTarget        = errors.New("it has no WARC-Target-URI")
)

func (t *ties) judgeTargets(h warcHeader) (v verdict, hasPage bool) {
	v = verdict{fate: kept}
	if h.isMalformed {
		v = reject(errMalformedHeader)
	}
	isNote := h.kind == "warcinfo" || h.kind == "metadata"
	if !isNote && !slices.ContainsFunc(h.targets, func(target string) bool { return target != "" && target != "<>" }) {
		v = v.or(reject(errNoTarget))
	}
	for _, target := range h.targets {
		page := pageIn(target)
		switch {
		case page == "":
		case isNote && !hasScheme(page):
			v = v.or(t.judgeOtherReading(page)) // a WAT starts with a note whose target is a file's name
		default:
			v, hasPage = v.or(t.judge(page)), true
		}
	}
	for _, target := range h.refersToTargets {
		v = v.or(t.judgeOtherReading(pageIn(target)))
	}
	return v, hasPage
}
