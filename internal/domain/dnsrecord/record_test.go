package dnsrecord

import (
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	for uses := usage.Everything; uses < usage.Nothing; uses++ {
		for _, subdomains := range []bool{false, true} {
			written := Record{Uses: uses, Subdomains: subdomains}
			if read, isOurs := Parse(written.String()); !isOurs || read != written {
				t.Errorf("%q is read as %+v", written, read)
			}
		}
	}
}

func TestAGuessIsMarkedAsOne(t *testing.T) {
	for _, text := range []string{"v=doorstep1", "v=doorstep1; refuse=", "v=doorstep1; refuse=none", "v=doorstep1; refuse=all; subdomains=ja"} {
		if record, _ := Parse(text); !record.IsUnclear {
			t.Errorf("%q is read as %+v", text, record)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`"v=doorstep1\; refuse=train-ai" "subdomains=yes"`)
	f.Fuzz(func(t *testing.T, text string) {
		record, isOurs := Parse(text)
		again, _ := Parse(record.String())
		if isOurs && (record.Uses == usage.Nothing || again.Uses != record.Uses || again.Subdomains != record.Subdomains) {
			t.Errorf("%q is read as %+v, and that as %+v", text, record, again)
		}
	})
}
