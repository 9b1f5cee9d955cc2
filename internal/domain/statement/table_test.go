package statement_test

import (
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/statement"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestEveryReceiptInATableIsJudged(t *testing.T) {
	key, keys := newKey(t)
	good := `example.com,"` + sign(t, key, samples["opt-out"]) + "\"\r\n"
	altered := strings.Replace(good, "site: example.com", "site: b.test", 1)
	const header, withoutReceipt = "\ufeffsite,receipt\r\n", "a.test,\r\n"
	for text, want := range map[string][]error{
		header + altered + withoutReceipt + strings.Repeat(good, 30): append([]error{statement.Changed}, make([]error, 30)...),
		header + withoutReceipt: {statement.NotSigned},
	} {
		var got []error
		for _, finding := range statement.FindInFile(text, keys) {
			got = append(got, finding.Err)
		}
		testbed.Equal(t, "faults", got, want)
	}
}
