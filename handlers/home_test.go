package handlers

import (
	"html"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestThePagesSnippetsOpenNothingAndJoinNoGroup(t *testing.T) {
	r := newRig(t, nil)
	snippets := regexp.MustCompile(`(?s)<pre class="copy">(.*?)</pre>`).FindAllStringSubmatch(r.Get("/").Within("robots").Body, -1)
	testbed.Equal(t, "snippets", len(snippets), 3)
	for _, snippet := range snippets[1:] {
		pasted := html.UnescapeString(snippet[1])
		below := url.Values{"robots": {"User-agent: *\nDisallow: /admin/\n" + pasted}, "urls": {"/admin/\n/open"}}
		r.Want(r.Post("/robots-test", below, wantJSON), 200, `"path":"/admin/","allowed":false`, `"path":"/open","allowed":true`, `"mistakes":[]`)
		above := url.Values{"robots": {pasted + "\nUser-agent: BadBot\nDisallow: /"}}
		r.Want(r.Post("/robots-test", above, wantJSON), 200, `"path":"/","allowed":true`)
	}
}

func TestSnippetsForAnOutsideCrawlerSayWhatToRepeat(t *testing.T) {
	r := newRig(t, func(c *config.Config) { c.Bot.Promises = []string{"stop", "robots"} })
	r.WantText(r.Get("/"), 200, "Repeat those rules in the new group")
	testbed.Lacks(t, r.Get("/").Text(), "Plus the rules")
}

func TestBehaviourLeadsWithAFewFigures(t *testing.T) {
	r := newRig(t, nil)
	lead, rest, _ := strings.Cut(r.Get("/").Within("behaviour").Body, "<details")
	testbed.Equal(t, "figures and bullets in view", []int{strings.Count(lead, "<dd>"), strings.Count(lead, "<li>")}, []int{5, 0})
	testbed.Contains(t, lead, "<dd>5 seconds", "<dd>200", "<dd>30 days", "<dd>1 hour")
	testbed.Equal(t, "promises one tap away", strings.Count(rest, "<li>"), len(policy.Default().Promises()))
}

func TestSentencesStayWholeForAnyValue(t *testing.T) {
	r := newRig(t, func(c *config.Config) {
		c.Bot.Operator, c.Cases.EraseAfter = "Archiv e.V.", 0
		c.Crawl.MaxDepth, c.Crawl.RobotsTTL, c.Crawl.MaxRetryAfter, c.Crawl.MinRevisit, c.Crawl.RemovalGrace, c.Crawl.DailyCap = 0, 0, 0, 0, 0, 0
	})
	for _, language := range r.Front.Frame.Catalog.Printers {
		testbed.Lacks(t, r.Get("/"+language.Tag+"/").Text(), "e.V..", "e.V.\u2069.")
	}
	testbed.Lacks(t, r.Get("/").Text()+r.Get("/takedown").Text(), " 0 ")
	r.WantText(r.Get("/"), 200, "run by Archiv e.V. Found", "follows no links")
}

func TestAnOperatorsTextsTakeMarkdown(t *testing.T) {
	r := newRig(t, func(c *config.Config) {
		c.Bot.Purpose = policy.Words{"en": "    See [our terms](https://example.org/terms).\r\n\r\n    - one\r\n    - *two*\r\n"}
		c.Bot.Practices = policy.Words{"en": "# 1 rule: <b>no</b> <script>x</script>\n[run](javascript:x) ![picture](https://example.org/p.png)\n\n      set in by hand"}
	})
	page := r.Get("/de/")
	r.Want(page, 200, `<a href="https://example.org/terms">our terms</a>`, `<ul lang="en" dir="auto">`, "<li><em>two</em></li>",
		"# 1 rule: &lt;b&gt;no", `<a href="https://example.org/p.png">picture</a>`, "set in by hand")
	testbed.Lacks(t, page.Within("about").Body, "javascript:", "<img")
}

func TestOperatorsAddQuestions(t *testing.T) {
	path := filepath.Join(t.TempDir(), "doorstep.toml")
	const faq = "[[bot.faq]]\nquestion = { en = 'Do you <sell> it?', de = 'Verkauft ihr es?' }\nanswer = { en = 'No, see [this](/terms).' }"
	testbed.Must(t, os.WriteFile(path, []byte(faq), 0o600))
	settings, err := config.Load(path, nil)
	testbed.Must(t, err)
	r := newRig(t, func(c *config.Config) { c.Bot = settings.Bot })
	r.Want(r.Get("/").Within("questions"), 200, "Do you &lt;sell&gt; it?", `<a href="/terms">this</a>`)
	r.Want(r.Get("/de/"), 200, `<summary lang="de" dir="auto">Verkauft ihr es?`, `<p lang="en" dir="auto">No, see`)

	testbed.Must(t, os.WriteFile(path, []byte("[[bot.faq]]\nquestion = { en = 'Unanswered?' }"), 0o600))
	if _, err := config.Load(path, nil); err == nil || !strings.Contains(err.Error(), "bot.faq[1]: needs a question and an answer") {
		t.Errorf("a question without an answer gives %v", err)
	}
}

func TestALogoCanBeSeenOnDarkPages(t *testing.T) {
	for logos, want := range map[string]string{"logo.svg": "background: #fff; }", "logo.svg logo-dark.png": `<source media="(prefers-color-scheme: dark)" srcset=`} {
		t.Run(logos, func(t *testing.T) {
			r := newRig(t, func(c *config.Config) {
				c.Server.Theme = t.TempDir()
				for name := range strings.FieldsSeq(logos) {
					testbed.Must(t, os.WriteFile(filepath.Join(c.Server.Theme, name), []byte("picture"), 0o600))
				}
			})
			testbed.Contains(t, r.Get("/").Body+r.Get(r.Front.Frame.Style).Body, want)
		})
	}
}

func TestThemeFolder(t *testing.T) {
	r := newRig(t, func(c *config.Config) {
		c.Server.Theme, c.Server.Languages = t.TempDir(), []string{"de", "zh"}
		for name, text := range map[string]string{"theme.toml": `accent = "#fc0"`, "logo.png": "picture", "own.de.toml": `opt_out_button = "Schluss"`} {
			testbed.Must(t, os.WriteFile(filepath.Join(c.Server.Theme, name), []byte(text), 0o600))
		}
	})
	page := r.Get("/", "Accept-Language: en")
	r.Want(page, 200, ">Schluss<", "logo.png", `hreflang="zh-Hans"`)
	testbed.Equal(t, "languages offered", strings.Count(page.Body, `rel="alternate"`), 3)
	r.Want(r.Get(r.Front.Frame.Logo), 200, "picture")
	r.Want(r.Get(r.Front.Frame.Style), 200, ":root { --accent: #8", "dark) { :root { --accent: #ffcc00; }")
}
