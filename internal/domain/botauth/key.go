// Package botauth signs requests and the key directory for Web Bot Auth, a
// profile of RFC 9421.
package botauth

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"time"
)

// Key is an Ed25519 key with its place in the rotation.
type Key struct {
	Seed                            []byte
	CreatedAt, SignsFrom, RetiresAt time.Time
}

// NewKey makes a random key.
func NewKey() Key {
	key := Key{Seed: make([]byte, ed25519.SeedSize)}
	_, _ = rand.Read(key.Seed) // it never fails
	return key
}

func (k Key) private() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(k.Seed) }

func (k Key) public() string {
	return base64.RawURLEncoding.EncodeToString(k.private()[ed25519.SeedSize:])
}

// ID is the key's JWK thumbprint (RFC 7638).
func (k Key) ID() string {
	sum := sha256.Sum256([]byte(`{"crv":"Ed25519","kty":"OKP","x":"` + k.public() + `"}`))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// Current returns the key that signs now, out of published keys in order of age.
func Current(keys []Key, now time.Time) (current Key, found bool) {
	for _, key := range keys {
		if !key.SignsFrom.After(now) || !found {
			current, found = key, true
		}
	}
	return current, found
}
