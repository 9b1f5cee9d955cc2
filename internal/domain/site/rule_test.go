package site

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRuleCoverage(t *testing.T) {
	for _, c := range []struct {
		scope          Scope
		target         string
		covers, misses []string
	}{
		{ScopeSite, "www.example.com", []string{"http://example.com./a", "https://WWW.example.com:8443/"}, []string{"http://shop.example.com/", "http://www2.example.com/", "http://notexample.com/"}},
		{ScopeSite, "www.example", []string{"http://www.example/"}, []string{"http://other.example/"}},
		{ScopeSite, "bücher.example", []string{"http://xn--bcher-kva.example/"}, []string{"http://bucher.example/"}},
		{ScopeDomain, "*.example.com", []string{"http://example.com/", "http://a.b.example.com/"}, []string{"http://badexample.com/"}},
		{ScopePrefix, "example.com/blog/", []string{"http://www.example.com:81/blog", "https://example.com/%62log/a", "http://example.com/blog?p=1", "http://example.com/x/../blog/a"}, []string{"http://example.com/blogger", "http://example.com/", "http://shop.example.com/blog"}},
		{ScopePrefix, "example.com/blog/.*", []string{"http://example.com/blog/a"}, []string{"http://example.com/blogger"}},
		{ScopePrefix, "example.com/blog/..*", []string{"http://example.com/blog/a"}, []string{"http://example.com/"}},
		{ScopePrefix, "example.com/?from=/.", []string{"http://example.com/?from=/."}, []string{"http://example.com/?from=/a"}},
		{ScopePrefix, "example.com/?user=1", []string{"http://example.com/?user=1&p=2"}, []string{"http://example.com/?user=12"}},
		{ScopeURL, "example.com/@café", []string{"http://example.com/%40caf%c3%a9#x"}, []string{"http://example.com/@café/a", "http://example.com/@café?a"}},
		{ScopeURL, "example.com", []string{"http://example.com"}, []string{"http://example.com/a"}},
	} {
		rule, err := ParseRule(c.scope, c.target)
		if err != nil {
			t.Fatal(c.target, err)
		}
		for _, raw := range append(c.covers, c.misses...) {
			u, err := ParseURL(raw)
			if want := slices.Contains(c.covers, raw); err != nil || rule.Covers(u) != want {
				t.Errorf("%s covers %s: want %v (%v)", rule, raw, want, err)
			}
		}
	}
}

func TestLookUpKeysFindEveryCoveringRule(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(parts ...string) string { return parts[random.IntN(len(parts))] }
	address := func() string {
		text := "http://" + pick("", "www.", "a.", "www.a.") + "example.com/"
		for range random.IntN(4) {
			text += pick("a", "/", "?", "&", "%61", "%2F")
		}
		return text
	}
	covered := 0
	for range 20000 {
		rule, err := ParseRule(Scopes[random.IntN(len(Scopes))], address())
		u, _ := ParseURL(address())
		if err != nil || !rule.Covers(u) {
			continue
		}
		covered++
		if !slices.Contains(u.RuleSites(), rule.Site) || !slices.Contains(u.RulePaths(), rule.Path) {
			t.Fatalf("%s covers %s but would not be looked up", rule, u)
		}
	}
	if covered < 1000 {
		t.Fatalf("only %d pairs matched", covered)
	}
}

func TestResolve(t *testing.T) {
	base, _ := ParseURL("http://a.example/b/c/d?q")
	for link, want := range map[string]string{
		"g": "http://a.example/b/c/g", "../../../g": "http://a.example/g", "?y": "http://a.example/b/c/d?y", "#s": "http://a.example/b/c/d?q",
		"//u:p@B.example:80": "http://b.example/", "./": "http://a.example/b/c/", "..": "http://a.example/b/", "\t/a b\n%zz\r": "http://a.example/a%20b%25zz",
		`\x\%2e%2E\y`: "http://a.example/y", "HTTPS://a.example:443/é?é": "https://a.example/%C3%A9?%C3%A9", "a/b:c": "http://a.example/b/c/a/b:c",
		"mailto:x@a.example": "", "javascript:void(0)": "", "http://co.uk/": "",
	} {
		if got, _ := base.Resolve(link); got.String() != want {
			t.Errorf("%q gives %q, want %q", link, got, want)
		}
	}
}
