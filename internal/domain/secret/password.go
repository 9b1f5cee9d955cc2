package secret

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"

	"golang.org/x/crypto/argon2"
)

// The limits on a password's length, in characters.
const (
	MinPasswordLength = 12
	MaxPasswordLength = 256
)

// PasswordHash is an Argon2id hash in the usual $argon2id$ form.
type PasswordHash string

// OWASP's minimum for Argon2id.
const (
	memoryKiB = 19 * 1024
	passes    = 2
)

func hash(password, salt string, memory, passes uint32) PasswordHash {
	encoding := base64.RawStdEncoding
	key := argon2.IDKey([]byte(password), []byte(salt), passes, memory, 1, 32)
	return PasswordHash(fmt.Sprintf("$argon2id$v=19$m=%d,t=%d,p=1$%s$%s", memory, passes,
		encoding.EncodeToString([]byte(salt)), encoding.EncodeToString(key)))
}

// HashPassword hashes with a new salt.
func HashPassword(password string) PasswordHash {
	return hash(password, rand.Text(), memoryKiB, passes)
}

// Matches takes as long for an empty hash as for a real one, so that timing
// does not tell which accounts exist.
func (h PasswordHash) Matches(password string) bool {
	var memory, storedPasses uint32
	var rest string
	if _, err := fmt.Sscanf(string(h), "$argon2id$v=19$m=%d,t=%d,p=1$%s", &memory, &storedPasses, &rest); err != nil {
		HashPassword(password)
		return false
	}
	encodedSalt, _, _ := strings.Cut(rest, "$")
	salt, _ := base64.RawStdEncoding.DecodeString(encodedSalt) // a damaged salt matches nothing
	return subtle.ConstantTimeCompare([]byte(hash(password, string(salt), memory, storedPasses)), []byte(h)) == 1
}

// NewMark makes a value that shows later that its holder has known this password.
func (h PasswordHash) NewMark() string { return h.mark(rand.Text()) }

// Gave reports whether a mark was made by NewMark. A new password ends all earlier marks.
func (h PasswordHash) Gave(mark string) bool {
	nonce, _, _ := strings.Cut(mark, ".")
	return hmac.Equal([]byte(mark), []byte(h.mark(nonce))) && h != ""
}

func (h PasswordHash) mark(nonce string) string {
	mac := hmac.New(sha256.New, []byte(h))
	mac.Write([]byte(nonce))
	return nonce + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}
