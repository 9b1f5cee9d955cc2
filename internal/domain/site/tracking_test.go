package site

import "testing"

func TestWithoutTracking(t *testing.T) {
	for target, want := range map[string]string{
		"/a?utm_source=x&fbclid=y": "/a", "/a?UTM_Source=x&id=1&gclid&b=2": "/a?id=1&b=2", "/a?": "/a", "/a;jsessionid=1F?x=1": "/a?x=1",
		"/a?PHPSESSID=x": "/a", "/a?sid=0123456789abcdef0123456789abcdef": "/a", "/a?sessionid=abc": "/a",
		// These can say which page is meant.
		"/story?sid=1234": "", "/talk?session_id=12": "", "/code?ref=main": "", "/a?source=books": "", "/a?pk_id=3": "", "/a;v=1": "",
		"/a?next=utm_source=x": "", "/utm_source=x": "",
	} {
		if want == "" {
			want = target
		}
		if got := WithoutTracking(target); got != want {
			t.Errorf("%s gives %s, want %s", target, got, want)
		}
	}
}

func TestAnOldSectionOfOnlyTrackingIsNotTheWholeSite(t *testing.T) {
	rule := Rule{Scope: ScopePrefix, Site: "a.test", Path: "/?fbclid=x"}
	for target, want := range map[string]bool{"/": true, "/?utm_id=1": true, "/about": false} {
		if got := CoverageOf([]Rule{rule}).Covers(rule.Site.Home().At(target)); got != want {
			t.Errorf("%s: covered is %v", target, got)
		}
	}
}
