// Package secret makes unguessable tokens and hashes them and passwords.
package secret

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
)

// Token is a private link, a session or an API token. Only its hash is stored.
type Token string

// New returns 130 random bits.
func New() Token { return Token(rand.Text()) }

// Hash needs no salt or slowness, since a token cannot be guessed.
func (t Token) Hash() string {
	sum := sha256.Sum256([]byte(t))
	return hex.EncodeToString(sum[:])
}
