package secret

import (
	"crypto/rand"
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

// hashing bounds the memory that a flood of sign-ins can take.
var hashing = make(chan struct{}, 2)

func hash(password, salt string, memory, passes uint32) PasswordHash {
	hashing <- struct{}{}
	defer func() { <-hashing }()
	encoding := base64.RawStdEncoding
	key := argon2.IDKey([]byte(password), []byte(salt), passes, memory, 1, 32)
	return PasswordHash(fmt.Sprintf("$argon2id$v=19$m=%d,t=%d,p=1$%s$%s", memory, passes, encoding.EncodeToString([]byte(salt)), encoding.EncodeToString(key)))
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
