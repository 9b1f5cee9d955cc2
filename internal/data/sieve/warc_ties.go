package sieve

import (
	"crypto/sha256"
	"errors"
	"slices"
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
	// HasLateTie means that one of Needed is among Gone.
	HasLateTie bool
	// Layout is nil if the file was packed anew.
	Layout *ArchiveLayout
}

func (w *warcCopy) isGone(id ID) bool { return w.gone[id] }

// decide judges a record by its addresses, and by the records that it is tied to. It also counts it.
func (w *warcCopy) decide(h warcHeader) (stays bool) {
	v, hasPage := w.judgeTargets(h)
	needed := neededBy(h, hasPage)
	if slices.ContainsFunc(needed, w.isGone) {
		v = verdict{fate: removed}
	}
	w.count(v, "record", w.Kept+w.Removed+w.Rejected+1)
	if !v.stays() {
		w.noteGone(h)
		return false
	}
	for _, id := range needed {
		if !slices.Contains(w.recent[:], id) {
			w.needed = append(w.needed, id)
		}
	}
	w.recent[w.Kept%int64(len(w.recent))] = idOf(h.id)
	return true
}

func (w *warcCopy) noteGone(h warcHeader) {
	if h.id != "" {
		w.gone[idOf(h.id)] = true
	}
	for _, other := range h.concurrent {
		if !w.isGone(idOf(other)) {
			w.gone[partnerOf(other)] = true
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

func (w *warcCopy) judgeTargets(h warcHeader) (v verdict, hasPage bool) {
	v = verdict{fate: kept}
	if h.isMalformed {
		v = reject(errors.New("a line of its header is no field"))
	}
	isNote := h.kind == "warcinfo" || h.kind == "metadata"
	if !isNote && !slices.ContainsFunc(h.targets, func(target string) bool { return target != "" && target != "<>" }) {
		v = v.or(reject(errors.New("it has no WARC-Target-URI")))
	}
	for _, target := range h.targets {
		page := pageIn(target)
		switch {
		case page == "":
		case isNote && !hasScheme(page):
			v = v.or(w.judgeOtherReading(page)) // a WAT starts with a note whose target is a file's name
		default:
			v, hasPage = v.or(w.judge(page)), true
		}
	}
	for _, target := range h.refersToTargets {
		v = v.or(w.judgeOtherReading(pageIn(target)))
	}
	return v, hasPage
}
