package lists

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

func summary(list Exclusions) string {
	var parts []string
	for _, entry := range list.Entries {
		parts = append(parts, entry.String())
	}
	for _, rejection := range list.Rejected {
		parts = append(parts, fmt.Sprint("!", rejection.Line, " ", cmp.Or(string(CauseOf(rejection.Cause)), string(site.ProblemOf(rejection.Cause)))))
	}
	return strings.Join(parts, " | ")
}

const twoSites = "site example.com | site example.org"

var savedLists = map[string]string{
	// Field fault list-import-bom.
	"\xef\xbb\xbfexample.com\r\nexample.org":                                           twoSites,
	"\xff\xfea\x00.\x00t\x00e\x00s\x00t\x00":                                           "site a.test",
	"# comment\rWWW.EXAMPLE.COM # asked by mail\r\r,,\rhttps://example.org/\r":         twoSites,
	"Opt-outs of 2024\n\nexample.com\nexample.org":                                     twoSites,
	"sep=;\nOur list;;\n;;\nDate;Web Site;Note\n1.2.2024;example.com;x\n;example.org;": twoSites,
	"note,domain\n\"two\nlines, quoted\",example.com\nsee other.org,example.org":       twoSites,
	"Dominio\tFecha\nexample.com\t01/02/2024\nexample.org\t":                           twoSites,
	"1|example.com|j.doe\n2|example.org|me@mail.com":                                   twoSites,
	"```csv\nexample.com\nexample.org\n```":                                            twoSites,
	"example.com, example.org":                                                         twoSites,
	"example.com 2024-01-02\n2024-01-03 example.org":                                   twoSites,
	"127.0.0.1 localhost\n::1 ip6-localhost\n0.0.0.0\texample.com  example.org # ads":  twoSites,
	`{"version": 1, "sites": ["example.com", {"URL": "example.org", "tags": ["x"]}]}`:  twoSites,
	"{\"site\": \"example.com\"}\n{\"site\": \"example.org\"}":                         twoSites,

	".a.test\n*.b.test": "domain a.test | domain b.test",
	"a.test/blog/\nb.test/index.html\nc.test/?user=1":   "prefix a.test/blog | prefix b.test/index.html | prefix c.test/?user=1",
	"domain,url\na.test,https://a.test/me\nb.test,":     "prefix a.test/me | site b.test",
	"domain,link\na.test,https://a.test/@me":            "prefix a.test/@me",
	"a.test,/me\nb.test /you\nc.test/?utm_id=1&p=2":     "prefix a.test/me | prefix b.test/you | prefix c.test/?p=2",
	`[{"site": "a.test", "paths": ["/me"]}]`:            "!1 bad_json",
	"host,path\na.test,/me":                             "prefix a.test/me",
	"a.test\nhttps://b.test/x,y":                        "site a.test | prefix b.test/x,y",
	"url\nhttps://b.test/x,y":                           "prefix b.test/x,y",
	"url,note\nhttps://b.test/x,y,why":                  "!2 ambiguous_split",
	"scope,target\nSITE,a.test/me\nworld,b.test\nurl,":  "!2 has_path | !3 bad_scope | !4 empty",
	"localhost\na.test\nco.uk\nnot a site\nb.test/\xe9": "site a.test | !1 not_public | !3 public_suffix | !4 not_a_site | !5 not_utf8",
	"a.test,b.test,why\nc.test,,why":                    "site c.test | !1 several_columns",
	"a.test\n\"b.test\nc.test\n\"d.test\"":              "site a.test | site b.test | site c.test | site d.test",
}

func TestListsAsPeopleSaveThem(t *testing.T) {
	for text, want := range savedLists {
		list, err := ReadExclusions(strings.NewReader(text))
		if got := summary(list); err != nil || got != want {
			t.Errorf("%q\n gives %s, %v\n want %s", text, got, err, want)
		}
	}
	for text, want := range map[string]Cause{"PK\x03\x04\x00": NotText, `["a.test",`: BadJSON, "https://a.test/x,y\nhttps://b.test/1,2": AmbiguousSplit} {
		if _, err := ReadExclusions(strings.NewReader(text)); !errors.Is(err, want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestAmbiguousDatesAreNotGuessed(t *testing.T) {
	list, err := ReadExclusions(strings.NewReader("site,date\na.test,01/02/2024\nb.test,2024-02-01"))
	testbed.Must(t, err)
	testbed.Equal(t, "dates", []time.Time{list.Entries[0].Since, list.Entries[1].Since}, []time.Time{{}, time.Date(2024, 2, 1, 0, 0, 0, 0, time.UTC)})
	testbed.Equal(t, "unread dates", list.UnreadDates, 1)
}

func TestSeeds(t *testing.T) {
	seeds, report, err := ReadSeeds(strings.NewReader("URL;Priority;Depth\nhttp://a.test/x;3,0;\nb.test;;0E+00\nc.test;high;1\nd.test;10;1"), frontier.Seed{Priority: 1, MaxDepth: 7}, "/docs")
	testbed.Must(t, err)
	testbed.Equal(t, "seeds", fmt.Sprint(seeds), "[{http://a.test/x 3 7 http://a.test/docs} {https://b.test/ 1 0 https://b.test/docs}]")
	testbed.Contains(t, fmt.Sprint(report.Rejected), `line 4: "c.test": priority "high"`, "line 5")
}

func sourceOf(exclusions []exclusion.Exclusion) Source {
	rows := func(yield func(exclusion.Exclusion, error) bool) {
		for _, exclusion := range exclusions {
			if !yield(exclusion, nil) {
				return
			}
		}
	}
	return Source{Rows: rows, HasNarrow: (&Exclusions{Entries: exclusions}).Narrow() > 0}
}

func roundTrip(t *testing.T, exclusions []exclusion.Exclusion) {
	t.Helper()
	for _, format := range []Format{CSV, JSON} {
		var saved bytes.Buffer
		_, err := Export(&saved, format, sourceOf(exclusions))
		testbed.Must(t, err)
		testbed.Lacks(t, saved.String(), "\n-", "\n=", "site,-", "url,-")
		list, err := ReadExclusions(&saved)
		testbed.Must(t, err)
		testbed.Equal(t, string(format), list.Entries, exclusions)
	}
}

func TestOurOwnFormatsRoundTrip(t *testing.T) {
	since := time.Date(2024, 1, 2, 3, 4, 5, 0, time.UTC)
	var exclusions []exclusion.Exclusion
	for i, rule := range []site.Rule{
		{Scope: site.ScopeSite, Site: "-me.a.test"}, {Scope: site.ScopeDomain, Site: "a.test"}, {Scope: site.ScopePrefix, Site: "a.test", Path: "/"},
		{Scope: site.ScopeURL, Site: "-me.a.test", Path: "/x,y;=1+2'"}, {Scope: site.ScopeURL, Site: "2606:4700::1", Path: "/a)."},
	} {
		exclusions = append(exclusions, exclusion.Exclusion{Rule: rule, Source: exclusion.Sources[i], Since: since})
	}
	roundTrip(t, exclusions)
}

func FuzzImport(f *testing.F) {
	for text := range savedLists {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _, _ = ReadSeeds(strings.NewReader(text), frontier.Seed{}, "")
		list, _ := ReadExclusions(strings.NewReader(text))
		for i := range list.Entries {
			list.Entries[i].Since = time.Unix(1e9, 0).UTC()
		}
		var saved bytes.Buffer
		_, err := Export(&saved, CSV, sourceOf(list.Entries))
		testbed.Must(t, err)
		again, err := ReadExclusions(&saved)
		testbed.Must(t, err)
		testbed.Equal(t, "after export and import", again.Entries, slices.Compact(list.Entries))
	})
}

func TestUsesAsPeopleWriteThem(t *testing.T) {
	for _, file := range []string{
		"scope,target,source,since,uses\nsite,a.test,form,,ai-use train-ai\nsite,b.test,form,,\n",
		"site,a.test,form,2024-01-01,ai-use train-ai\nsite,b.test,form,2024-01-01,\n",
		"\ufeffOur list\r\nSite;Uses\r\na.test;TRAIN-AI, AI-Use\r\n;\r\nb.test;all\r\n",
		"site,uses\na.test,train-ai,ai-use\nb.test,\n",
		"site,uses,uses,reason\na.test,train-ai,ai-use,search\nb.test,,,research\n",
		`[{"site":"a.test","uses":["train-ai","ai-use"],"by":"search"},{"site":"b.test","uses":[],"by":"search"}]`,
		`[{"target":"a.test","uses":["train-ai","ai-use"]},{"Uses":[],"target":"b.test"}]`,
		`{"site":"a.test","uses":"train-ai|ai-use"}` + "\n" + `{"site":"b.test","uses":null}`,
	} {
		list, err := ReadExclusions(strings.NewReader(file))
		testbed.Must(t, err)
		var read []string
		for _, entry := range list.Entries {
			read = append(read, exclusion.Describe(entry.Rule, entry.Uses))
		}
		testbed.Equal(t, file, read, []string{"site a.test (ai-use train-ai)", "site b.test"})
	}
	for _, file := range []string{
		"site,uses\na.test,training\nb.test,\n", "site,uses,note\na.test,train-ai,search,asked\nb.test,,\n",
		`[{"site":"a.test","uses":{"train-ai":true}},"b.test"]`, `[{"site":"a.test","uses":[["search"]]},"b.test"]`,
	} {
		list, err := ReadExclusions(strings.NewReader(file))
		testbed.Must(t, err)
		testbed.Equal(t, "entries of "+file, len(list.Entries), 1)
		testbed.Contains(t, fmt.Sprint(list.Rejected), `"a.test": unknown use`)
	}
	list, err := ReadExclusions(strings.NewReader("domain,use\nuni.test,research\nshop.test,commercial\n"))
	testbed.Must(t, err)
	testbed.Equal(t, "entries and narrow ones of another program's list", []int{len(list.Entries), list.Narrow()}, []int{2, 0})
}
