package secret

import (
	"crypto/rand"
	"crypto/subtle"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/pquerna/otp/totp"
)

// CodeKey is what an authenticator app shares with the store to make one-time codes (RFC 6238), in base 32.
type CodeKey string

const (
	// 160 bits, as RFC 4226 recommends.
	keyLength = 32
)

// NewCodeKey makes a random key.
func NewCodeKey() CodeKey { return CodeKey((rand.Text() + rand.Text())[:keyLength]) }

var keySyntax = regexp.MustCompile(`^[A-Z2-7]{32}$`)

// IsWellFormed reports whether NewCodeKey could have made the key.
func (k CodeKey) IsWellFormed() bool { return keySyntax.MatchString(string(k)) }

// URL is what an app reads from a QR code.
func (k CodeKey) URL(issuer, account string) string {
	query := url.Values{"secret": {string(k)}, "issuer": {issuer}}
	return (&url.URL{Scheme: "otpauth", Host: "totp", Path: "/" + issuer + ":" + account, RawQuery: query.Encode()}).String()
}

// CodePeriod is how long one code lasts.
const CodePeriod = 30 * time.Second

// Match returns the time step of a code, which may be one early or late. A step must be accepted only once.
func (k CodeKey) Match(typed string, now time.Time) (step int64, matches bool) {
	if !k.IsWellFormed() {
		return 0, false
	}
	for _, at := range []time.Time{now, now.Add(-CodePeriod), now.Add(CodePeriod)} {
		code, err := totp.GenerateCode(string(k), at)
		if err == nil && subtle.ConstantTimeCompare([]byte(code), []byte(plain(typed))) == 1 {
			return at.Unix() / int64(CodePeriod.Seconds()), true
		}
	}
	return 0, false
}

// RecoveryCode is a code that stands in for the app, once.
type RecoveryCode string

// NewRecoveryCodes makes ten codes of 80 bits.
func NewRecoveryCodes() []RecoveryCode {
	recovery := make([]RecoveryCode, 10)
	for i := range recovery {
		text := rand.Text()
		recovery[i] = RecoveryCode(strings.Join([]string{text[:4], text[4:8], text[8:12], text[12:16]}, "-"))
	}
	return recovery
}

// Hash is the same however the code is spaced.
func (r RecoveryCode) Hash() string { return Token(plain(string(r))).Hash() }

func plain(typed string) string {
	return strings.ToUpper(strings.Join(strings.Fields(strings.ReplaceAll(typed, "-", " ")), ""))
}
