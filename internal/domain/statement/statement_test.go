package statement_test

import (
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/statement"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func signedSample(t *testing.T) (signed string, keys []statement.Verifier) {
	t.Helper()
	key, err := statement.NewKey("https://bot.example:8443/about")
	testbed.Must(t, err)
	text := statement.Begin(statement.OptOut, policy.Policy{}, time.Unix(0, 0))
	text.Field("site", "a.test\nsite: b.test\x1b\xff")
	content, err := key.Sign(text)
	testbed.Must(t, err)
	return string(content), []statement.Verifier{key.Verifier}
}

func TestAnyChangedByteFails(t *testing.T) {
	signed, keys := signedSample(t)
	for at := range len(signed) {
		// The bytes next to a Base64 digit can differ from it in spare bits alone.
		for _, other := range []byte{signed[at] + 1, signed[at] - 1, ' ', '\r', '\n'} {
			changed := signed[:at] + string([]byte{other}) + signed[at+1:]
			if _, err := statement.Verify(changed, keys); err == nil && changed != signed {
				t.Errorf("accepted %q", changed)
			}
		}
	}
}

func TestOnlyTheSignedTextIsAccepted(t *testing.T) {
	signed, keys := signedSample(t)
	other, otherKeys := signedSample(t)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(signed) // as PowerShell's > saves it
	for _, saved := range []string{signed, "\ufeff" + strings.ReplaceAll(signed, "\n", "\r\n"), wide, strings.TrimSpace(signed), signed + "\n"} {
		got, err := statement.Verify(saved, append(otherKeys, keys...))
		testbed.Must(t, err)
		testbed.Equal(t, "key", got.By, keys[0])
		testbed.Equal(t, "sites", statement.Values(got.Text, "site"), []string{"a.test site: b.test \uFFFD"})
	}
	_, otherSignature, _ := strings.Cut(other, "\n\n")
	for text, want := range map[string]error{
		other: statement.UnknownKey, signed + otherSignature: statement.Changed, "more\n" + signed: statement.Changed,
		signed + "more\n": statement.NotSigned, signed[:len(signed)/3]: statement.NotSigned, "": statement.NotSigned,
	} {
		_, err := statement.Verify(text, keys)
		testbed.Equal(t, text, err, want)
	}
}

func TestKeysAreReadAsPeopleSaveThem(t *testing.T) {
	_, keys := signedSample(t)
	got, err := statement.ReadKeys("\ufeff# saved today\r\n" + strings.Repeat(string(keys[0])+" \r\n\r\n", 2))
	testbed.Must(t, err)
	testbed.Equal(t, "keys", got, keys)
	_, err = statement.ReadKeys("<html>")
	testbed.Contains(t, err.Error(), "line 1")
}
