package sieve

import (
	"crypto/sha256"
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
