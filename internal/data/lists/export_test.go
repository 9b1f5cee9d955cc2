package lists

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

var sampleRules = []site.Rule{
	{Scope: site.ScopeSite, Site: "a.test"}, {Scope: site.ScopeSite, Site: "a.test"},
	{Scope: site.ScopePrefix, Site: "b.test", Path: "/@me"}, {Scope: site.ScopeURL, Site: "b.test", Path: "/x.y?z"},
	{Scope: site.ScopeURL, Site: "b.test", Path: "/one?utm_source=old"}, {Scope: site.ScopePrefix, Site: "b.test", Path: "/q?id=7"},
	{Scope: site.ScopeDomain, Site: "c.test"}, {Scope: site.ScopeSite, Site: "c.test"}, {Scope: site.ScopeSite, Site: "shop.c.test"},
}

func exported(t *testing.T, format Format) (string, string) {
	t.Helper()
	var exclusions []exclusion.Exclusion
	for _, rule := range sampleRules {
		exclusions = append(exclusions, exclusion.Exclusion{Rule: rule})
	}
	var out strings.Builder
	omitted, err := Export(&out, format, sourceOf(exclusions))
	testbed.Must(t, err)
	return out.String(), omitted.String()
}

func TestHostListsReportWhatTheyCannotHold(t *testing.T) {
	for format, start := range map[Format]string{
		Squid:    "a.test\nwww.a.test\n.c.test\n",
		Heritrix: "+http://(test,a,)\n+http://(test,a,:\n+http://(test,a,@\n+http://(test,a,www,)\n+http://(test,a,www,:\n+http://(test,a,www,@\n+http://(test,c,\n",
	} {
		text, omitted := exported(t, format)
		if !strings.HasPrefix(text, start) || omitted != "2 prefix, 2 url" || strings.Contains(text, "b.test") {
			t.Errorf("%s leaves out %s:\n%s", format, omitted, text)
		}
	}
}

type filterRule struct {
	Scope    string
	Patterns []string
}

// denies evaluates rules as Nutch and StormCrawler describe theirs.
func denies(rules []filterRule, host, target string) bool {
	for _, rule := range rules {
		kind, name, _ := strings.Cut(rule.Scope, ":")
		for _, pattern := range rule.Patterns {
			_, expression, _ := strings.Cut(pattern, " ")
			if (host == name || kind == "domain" && strings.HasSuffix(host, "."+name)) && regexp.MustCompile(expression).MatchString(target) {
				return true
			}
		}
	}
	return false
}

func TestRegexFiltersAgreeWithTheStore(t *testing.T) {
	var storm struct{ Rules []filterRule }
	text, _ := exported(t, StormCrawler)
	testbed.Must(t, json.Unmarshal([]byte(text), &storm))
	testbed.Equal(t, "sections for a host with two rules", strings.Count(text, `"host:b.test"`), 1)
	var nutch []filterRule
	text, _ = exported(t, Nutch)
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		if pattern, indented := strings.CutPrefix(line, "  "); indented {
			nutch[len(nutch)-1].Patterns = append(nutch[len(nutch)-1].Patterns, pattern)
		} else {
			nutch = append(nutch, filterRule{Scope: strings.ToLower(strings.Replace(line, " ", ":", 1))})
		}
	}
	for _, host := range []string{"a.test", "www.a.test", "shop.a.test", "b.test", "www.b.test", "x.y.c.test", "abc.test"} {
		for _, target := range []string{
			"", "/", "/@me", "/%40me/1", "/@me?q", "/@meet", "/a/@me", "/x.y?z", "/xxy?z", "/x.y?z2",
			"/x.y?utm_source=a&z&FBCLID=b", "/x.y;jsessionid=1?z", "/x.y?z&page=2", "/x.y?utm_source=a", "/one?", "/one?gclid=1", "/one?sid=7", "/one/",
			"/q?utm_id=1&id=7&page=2", "/q?id=7", "/q?id=70", "/q?page=2&id=7",
		} {
			u, _ := site.ParseURL("http://" + host + target)
			want := false
			for _, rule := range sampleRules {
				want = want || rule.Covers(u)
			}
			testbed.Equal(t, host+target, []bool{denies(nutch, host, target), denies(storm.Rules, host, target)}, []bool{want, want})
		}
	}
}

func TestStormCrawlerHostsAreAlsoWrittenWithAFinalDot(t *testing.T) {
	var out strings.Builder
	_, err := Export(&out, StormCrawler, sourceOf([]exclusion.Exclusion{
		{Rule: site.Rule{Scope: site.ScopeSite, Site: "192.0.2.1"}}, {Rule: site.Rule{Scope: site.ScopeSite, Site: "2001:db8::1"}},
		{Rule: site.Rule{Scope: site.ScopeSite, Site: "a.test"}}, {Rule: site.Rule{Scope: site.ScopeDomain, Site: "c.test"}},
	}))
	testbed.Must(t, err)
	var storm struct{ Rules []filterRule }
	testbed.Must(t, json.Unmarshal([]byte(out.String()), &storm))
	var scopes []string
	for _, rule := range storm.Rules {
		scopes = append(scopes, rule.Scope)
		testbed.Equal(t, rule.Scope, rule.Patterns, []string{"DenyPath .*"})
	}
	testbed.Equal(t, "scopes", scopes, []string{
		"host:192.0.2.1", "host:[2001:db8::1]", "host:a.test", "host:a.test.", "host:www.a.test", "host:www.a.test.", "domain:c.test",
	})
}
