// Package secret makes unguessable tokens and hashes them and passwords.
package secret

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/hex"
	"regexp"
)

// Token is a private link, a session or an API token. Only its hash is stored.
type Token string

// New returns 130 random bits.
func New() Token { return Token(rand.Text()) }

// IsWellFormed reports whether New could have made the token.
func (t Token) IsWellFormed() bool { return tokenSyntax.MatchString(string(t)) }

var tokenSyntax = regexp.MustCompile(`^[A-Z2-7]{26,64}$`)

// Hash needs no salt or slowness, since a token cannot be guessed.
func (t Token) Hash() string {
	sum := sha256.Sum256([]byte(t))
	return hex.EncodeToString(sum[:])
}

// From returns a token that is as hard to guess as the text, and always the same for it.
func From(text string) Token {
	const length = 26
	sum := sha256.Sum256([]byte("token " + text))
	return Token(base32.StdEncoding.EncodeToString(sum[:])[:length])
}
