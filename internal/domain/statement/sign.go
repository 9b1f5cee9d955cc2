package statement

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"time"

	"golang.org/x/mod/sumdb/note"
)

// Verifier is the public half of a key, on one line.
type Verifier string

// Key signs statements.
type Key struct {
	Verifier Verifier
	// Signer is the private half. A retired key has none.
	Signer               string
	CreatedAt, RetiredAt time.Time
}

// NewKey names a key after the host of the bot page, if that has an address yet.
func NewKey(botPage string) (Key, error) {
	name := "doorstep"
	if address, err := url.Parse(botPage); err == nil && address.Host != "" {
		name = address.Host
	}
	signer, verifier, err := note.GenerateKey(rand.Reader, name)
	return Key{Verifier: Verifier(verifier), Signer: signer}, err
}

// VerifiersOf returns the keys' public halves.
func VerifiersOf(keys []Key) []Verifier {
	verifiers := make([]Verifier, len(keys))
	for i, key := range keys {
		verifiers[i] = key.Verifier
	}
	return verifiers
}

// Sign returns the text with its signature under it.
func (k Key) Sign(text *Text) ([]byte, error) {
	signer, err := note.NewSigner(k.Signer)
	if err != nil {
		return nil, fmt.Errorf("reading the receipt key: %w", err)
	}
	return note.Sign(&note.Note{Text: text.String()}, signer)
}
