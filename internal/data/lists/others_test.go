package lists

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestARegistryIsImportedWhole(t *testing.T) {
	var long []string
	for i := range 300 {
		long = append(long, fmt.Sprintf("n%d.test", i))
	}
	file := "Requester,Date of notice,List of domains/URLs\r\nLAST UPDATED: 2026 Jun 23,,\r\n,,\r\n" +
		"asker.test,25/03/2021,\"north.test\nsouth.test\n\"\r\n" +
		"\"Two\nlines\",25.03.21,\"- east.test,\n- https://west.test/a,b\n- *.up.test,\"\r\n" +
		"\"#1 Media\",2021-03-25,\"one.test, two.test/blog/* and three.test\"\r\n" +
		"Many,2021-03-25,\"" + strings.Join(long[:150], "\n") + "\n" + strings.Join(long[150:], ",") + "\"\r\n"
	list, err := ReadExclusions(strings.NewReader(file))
	testbed.Must(t, err)
	testbed.Equal(t, "rules", summary(list), "site north.test | site south.test | site east.test | prefix west.test/a,b | domain up.test | "+
		"site one.test | prefix two.test/blog | site three.test | site "+strings.Join(long, " | site "))
	for _, entry := range list.Entries {
		testbed.Equal(t, "the date of "+entry.String(), entry.Since, time.Date(2021, 3, 25, 0, 0, 0, 0, time.UTC))
	}
	testbed.Equal(t, "notes", fmt.Sprint(list.Titles, list.UnreadColumns), "[2] [Requester]")
}

func TestARowIsReadAsItStandsOrRejectedAloud(t *testing.T) {
	for text, want := range map[string]string{
		"\"north.test\nsouth.test\"":          "site north.test | site south.test",
		`["north.test\nsouth.test\tup.test"]`: "site north.test | site south.test | site up.test",
		"#domain\na.test":                     "domain a.test",
		"# domain\na.test":                    "site a.test",
		"#domain,#severity,#public_comment\na.test,suspend,see b.test\nc.test,noop,\nd*.test,silence,": "domain a.test | !3 no_exclusion | !4 wildcard",

		"[Adblock Plus 2.0]\n! Title: x\n||a.test^\n||b.test^$third-party\n@@||c.test^\nd.test,e.test##.ad": "domain a.test | !4 other_syntax | !5 other_syntax | !6 other_syntax",

		"domain:a.test\nDomain: b.test\nhttps://c.test/x":                                                 "domain a.test | domain b.test | prefix c.test/x",
		"a.test/*.pdf\nb.test/x$\nc.test/#/anna\n93.184.216.0/24\n-d.test":                                "!1 other_syntax | !2 other_syntax | !3 other_syntax | !4 other_syntax | !5 other_syntax",
		"DOMAIN-SUFFIX,a.test\nb.test CNAME rpz-passthru.":                                                "!1 other_syntax | !2 other_syntax",
		"site,action\na.test,block\nb.test,Allow":                                                         "site a.test | !3 no_exclusion",
		"a.test,block\nb.test,allow":                                                                      "site a.test | !2 no_exclusion",
		`{"block": ["a.test"], "allow": ["b.test"]}`:                                                      "site a.test | !1 no_exclusion",
		"site,Include subdomains\na.test,yes\nb.test,no":                                                  "domain a.test | site b.test",
		"url\na.test except b.a.test\nc.test/blog (old)\nd.test/my cv.pdf":                                "prefix d.test/my%20cv.pdf | !2 among_words | !3 among_words",
		"who,sites\nx,a.test,b.test\n#1 Media,c.test\n# y,d.test":                                         "!2 ambiguous_split | !3 comment_or_row",
		"Wer,Was\nasker.test,a.test":                                                                      "!2 several_columns",
		"asker.test,\"- a.test\n- b.test\"":                                                               "!1 several_columns",
		"domains,urls\na.test,b.test/x\nc.test,c.test/x":                                                  "prefix c.test/x | !2 several_columns",
		"url\nhttps://b.test/vs/nikon.com,canon.com\nhttps://c.test/x,https://d.test\ne.test/x,canon.com": "prefix b.test/vs/nikon.com,canon.com | prefix c.test/x | site d.test | !4 ambiguous_split",

		"https://a.test/about us\nhttps://b.test/my file.pdf":              "prefix b.test/my%20file.pdf | !1 among_words",
		"Source: https://registry.test/list\nwho,sites\nx.test,a.test":     "site a.test",
		"Domain,Opted out\na.test,yes\nb.test,no":                          "site a.test | !3 no_exclusion",
		"Domain,Date removed\na.test,\nb.test,2024-06-01":                  "site a.test | !3 no_exclusion",
		"a.test except /blog\nb.test - do not block\nc.test asked by mail": "site c.test | !1 among_words | !2 among_words",
		"a.test\nAllowed:\nb.test\nBlocked:\nc.test":                       "site a.test | site c.test | !2 no_exclusion | !3 no_exclusion | !4 not_a_site",
		"who,sites\nx,\"a.test\nExcept:\nshop.a.test\"":                    "site a.test | !3 no_exclusion | !4 no_exclusion",
		"Site,Path\na.test,\"/x, /y\"\nb.test,all":                         "!2 among_words | !3 among_words",
		"Domain,Subdomains\na.test,shop.a.test":                            "!2 several_columns",
		"a.test,Acme\nb.test,Booking.com":                                  "site a.test | !2 several_columns",
		"Domain 1,Domain 2\na.test,b.test":                                 "site a.test | site b.test",
		"domain,severity\na.test,low\nb.test,suspend":                      "site a.test | domain b.test",
		"site,reason\nexample com,owner asked\nb.test,x":                   "site b.test | !2 not_a_site",
		"domain,robots.txt\na.test,allow":                                  "site a.test",
		"# Allowed\na.test\n# Blocked\nb.test":                             "site b.test | !2 no_exclusion",
		"| site | note |\n|---|---|\n| a.test | x |":                       "site a.test",
		"Blocked sites,2024\nnote,site\nx,a.test":                          "site a.test",
		"Who,When,Blocked domain\nasker.test,,\nSome One,2024-01-01,":      "!2 empty | !3 empty",
	} {
		list, err := ReadExclusions(strings.NewReader(text))
		if got := summary(list); err != nil || got != want {
			t.Errorf("%q\n gives %s, %v\n want %s", text, got, err, want)
		}
	}
}

func TestADateColumnIsKnownByItsWords(t *testing.T) {
	list, err := ReadExclusions(strings.NewReader("Site,Expiry date,Date blocked\na.test,2030-01-01,3/25/2021"))
	testbed.Must(t, err)
	testbed.Equal(t, "what was read", fmt.Sprint(list.Entries[0].Since.Format(time.DateOnly), list.UnreadColumns), "2021-03-25[Expiry date]")
}
