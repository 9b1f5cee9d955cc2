// Package codes makes and checks the second factor of a sign-in: one-time codes
// (RFC 6238) and recovery codes.
package codes

import (
	"crypto/rand"
	"crypto/subtle"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/pquerna/otp/totp"

	"github.com/doorstep-bot/doorstep/internal/secret"
)

// Key is what an authenticator app shares with the store, in base 32.
type Key string

const (
	period = 30 * time.Second
	// 160 bits, as RFC 4226 recommends.
	keyLength = 32
)

// NewKey makes a random key.
func NewKey() Key { return Key((rand.Text() + rand.Text())[:keyLength]) }

var keySyntax = regexp.MustCompile(`^[A-Z2-7]{32}$`)

// IsWellFormed reports whether NewKey could have made the key.
func (k Key) IsWellFormed() bool { return keySyntax.MatchString(string(k)) }

// URL is what an app reads from a QR code.
func (k Key) URL(issuer, account string) string {
	query := url.Values{"secret": {string(k)}, "issuer": {issuer}}
	return (&url.URL{Scheme: "otpauth", Host: "totp", Path: "/" + issuer + ":" + account, RawQuery: query.Encode()}).String()
}

// Match returns the time step of a code, which may be one early or late. A step must be accepted only once.
func (k Key) Match(typed string, now time.Time) (step int64, matches bool) {
	if !k.IsWellFormed() {
		return 0, false
	}
	for _, at := range []time.Time{now, now.Add(-period), now.Add(period)} {
		code, err := totp.GenerateCode(string(k), at)
		if err == nil && subtle.ConstantTimeCompare([]byte(code), []byte(plain(typed))) == 1 {
			return at.Unix() / int64(period.Seconds()), true
		}
	}
	return 0, false
}

// Recovery is a code that stands in for the app, once.
type Recovery string

// NewRecovery makes ten codes of 80 bits.
func NewRecovery() []Recovery {
	recovery := make([]Recovery, 10)
	for i := range recovery {
		text := rand.Text()
		recovery[i] = Recovery(strings.Join([]string{text[:4], text[4:8], text[8:12], text[12:16]}, "-"))
	}
	return recovery
}

// Hash is the same however the code is spaced.
func (r Recovery) Hash() string { return secret.Token(plain(string(r))).Hash() }

func plain(typed string) string {
	return strings.ToUpper(strings.Join(strings.Fields(strings.ReplaceAll(typed, "-", " ")), ""))
}
