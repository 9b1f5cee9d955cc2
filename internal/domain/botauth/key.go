// Package botauth signs requests and the key directory for Web Bot Auth, a
// profile of RFC 9421.
package botauth

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/yaronf/httpsign"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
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

// DirectoryPath is where verifiers find the public keys.
const DirectoryPath = "/.well-known/http-message-signatures-directory"

type jwk struct {
	Type      string `json:"kty"`
	Curve     string `json:"crv"`
	ID        string `json:"kid"`
	X         string `json:"x"`
	Use       string `json:"use"`
	NotBefore int64  `json:"nbf"`
	Expires   int64  `json:"exp,omitempty"`
}

// Directory returns the key set, signed with each key. The signatures are for
// the public URL's host and no other, or anyone could pass the keys off as theirs.
func Directory(keys []Key, form policy.Signature, publicURL string) (http.Header, []byte, error) {
	set := make([]jwk, len(keys))
	for i, key := range keys {
		set[i] = jwk{
			Type: "OKP", Curve: "Ed25519", ID: key.ID(), X: key.public(), Use: "sig",
			NotBefore: key.CreatedAt.Unix(), Expires: max(key.RetiresAt.Unix(), 0),
		}
	}
	body, err := json.Marshal(map[string][]jwk{"keys": set})
	if err != nil {
		return nil, nil, err
	}
	digest := sha256.Sum256(body)
	header := http.Header{
		"Content-Type": {"application/http-message-signatures-directory+json"}, "Cache-Control": {"max-age=3600"},
		"Content-Digest": {"sha-256=:" + base64.StdEncoding.EncodeToString(digest[:]) + ":"},
	}
	request, err := http.NewRequest(http.MethodGet, publicURL, nil)
	if err != nil {
		return nil, nil, err
	}
	covered := httpsign.NewFields().AddHeaderExt("@authority", false, false, true, false) // "@authority";req
	if form == policy.SignIETF {
		covered = covered.AddHeader("content-digest") // Cloudflare's own example leaves it out
	}
	inputs, signatures := make([]string, len(keys)), make([]string, len(keys))
	for i, key := range keys {
		config := parameters(key.ID(), "http-message-signatures-directory", policy.Day)
		signer, err := httpsign.NewEd25519Signer(key.private(), config, *covered)
		if err == nil {
			response := &http.Response{StatusCode: http.StatusOK, Header: header}
			inputs[i], signatures[i], err = httpsign.SignResponse(fmt.Sprint("sig", i+1), *signer, response, request)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	header.Set("Signature-Input", strings.Join(inputs, ", "))
	header.Set("Signature", strings.Join(signatures, ", "))
	return header, body, nil
}
