package site

import (
	"strings"
	"testing"
)

func FuzzPlainHost(f *testing.F) {
	for _, address := range []string{
		"https://www.example.com/a?b#c", "http://s3.amazonaws.com", "https://a.b/@c", "https://a.local/x", "https://a.0x1/", "http://_a.b_/", "https://a.b/" + strings.Repeat("é", 670),
	} {
		f.Add(address)
	}
	f.Fuzz(func(t *testing.T, address string) {
		host, isPlain := PlainHost(address)
		if u, err := ParseToJudge(address); isPlain && (err != nil || u.Host != host || u.Private) {
			t.Errorf("%q has the plain host %q, but parses as %+v, %v", address, host, u, err)
		}
	})
}

func TestAPublicSuffixIsJudgedButNeverFetchedOrExcludedWhole(t *testing.T) {
	const address = "s3.amazonaws.com/bucket/x"
	u, err := ParseToJudge(address)
	bucket, ruleErr := ParseRule(ScopePrefix, "s3.amazonaws.com/bucket")
	if err != nil || ruleErr != nil || !bucket.Covers(u) {
		t.Errorf("%v does not cover %v: %v, %v", bucket, u, err, ruleErr)
	}
	_, fetching := ParseURL("https://" + address)
	_, seeding := ParseAny(address)
	_, whole := ParseRule(ScopePrefix, "s3.amazonaws.com/*")
	for _, err := range []error{fetching, seeding, whole} {
		if ProblemOf(err) != PublicSuffix {
			t.Errorf("got %v", err)
		}
	}
}
