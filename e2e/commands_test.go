package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nlnwa/gowarc/v3"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestServeWithNoConfiguration(t *testing.T) {
	d := deploy(t)
	d.settings = map[string]string{"SERVER_LISTEN": "127.0.0.1:0"}
	s := d.serve()
	testbed.Contains(t, s.get("/").body, "DoorstepBot/1.0 (+"+s.url+")")
	testbed.Contains(t, s.log(), "until server.public_url and bot.contact are set")
	s.optOut("www.example.com")
	testbed.Contains(t, d.run("exclude", "check", "http://example.com/a", "shop.example.com"), "excluded http://example.com/a", "\nallowed https://shop.example.com/")
}

func TestExcludeCommands(t *testing.T) {
	d := deploy(t)
	d.run("init")
	d.wantFailure(1, "exists", "init")
	d.run("exclude", "add", "--config", "doorstep.toml", "z.test", "bücher.example")
	d.run("exclude", "add", "--scope", "prefix", "a.test/blog")
	stdout, stderr, _ := d.try("exclude", "export")
	testbed.Equal(t, "export", stdout, "xn--bcher-kva.example\nz.test\n")
	testbed.Contains(t, stderr, "1 prefix")
	d.wantFailure(1, "has a path", "exclude", "add", "b.test", "a.test/blog")
	d.run("exclude", "remove", "BÜCHER.example")
	d.wantFailure(1, "no exclusion", "exclude", "remove", "b.test")
	testbed.Equal(t, "export", d.run("exclude", "export"), "z.test\n")
}

func TestWrongUsageAndBadConfiguration(t *testing.T) {
	d := deploy(t)
	d.wantFailure(2, "nonsense", "nonsense")
	d.wantFailure(2, "--scope", "exclude", "add", "--scope", "world", "a.test")
	d.wantFailure(2, "missing.toml", "pause", "--config", "missing.toml")
	d.wantFailure(2, "crawl.speed", "serve", "--config", d.write("bad.toml", "[crawl]\nspeed = 11"))
	d.run("exclude", "add", "a.test")
	testbed.Exec(t, d.storeURL, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE)`)
	d.wantFailure(1, "newer than this doorstep", "serve")
}

func TestRobotsTest(t *testing.T) {
	d := deploy(t)
	d.settings["BOT_FORMER_NAMES"] = "OldBot"
	file := d.write("robots.txt", "User-agent: OldBot\nDisallow: /\n\nUser-agent: *\nDisallow: /a\n")
	testbed.Equal(t, "verdicts", d.run("robots", "test", "--agent", "NewBot", file, "http://x.test/a", "/b"),
		"disallowed http://x.test/a (line 5: Disallow: /a)\nallowed /b (no rule matches)\n")
}

// warcRecords has an independent reader check every record and its digests.
func warcRecords(t *testing.T, warc string) map[string]int {
	t.Helper()
	reader, err := gowarc.NewWarcFileReaderFromStream(bufio.NewReader(strings.NewReader(warc)), 0, gowarc.WithStrictValidation())
	testbed.Must(t, err)
	kinds := map[string]int{}
	for {
		record, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return kinds
		}
		testbed.Must(t, errors.Join(append(record.Validation, err)...))
		kinds[record.WarcRecord.Type().String()]++
		testbed.Must(t, record.Close())
	}
}

func TestExamplesRun(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		promises []string
		records  string
	}{
		"general":       {[]string{"following links from other sites"}, "conversion"},
		"search-engine": {[]string{"former names: ", "at least 1 second after", "its copy is 24 hours old"}, "conversion"},
		"fact-check":    {[]string{"every version of a page", "copies of a page that is gone", "already read from it are kept", "comes back to a page after 30 days."}, "response"},
		"interests":     {[]string{"at least 5 seconds after", "first 2 MB of a page", "each time: 24 hours."}, "conversion"},
		"topic":         {[]string{"only the sites that its operator has listed", "at least 2 seconds", "at most 200 requests", "5 minutes, 15 minutes", "mention one of these"}, "conversion"},
	} {
		t.Run(name, func(t *testing.T) {
			d := deploy(t)
			for key := range d.settings {
				if strings.HasPrefix(key, "CRAWL_") {
					delete(d.settings, key)
				}
			}
			example, err := filepath.Abs("../examples/" + name + ".toml")
			testbed.Must(t, err)
			d.Page("a.test/", "Notes on beekeeping")
			testbed.Contains(t, d.serve("--no-crawl", "--config", example).get("/").body, c.promises...)
			testbed.Contains(t, d.run("crawl", "--once", "--config", example, d.URL("a.test/")), "requests: 2", "1  kept")
			testbed.Equal(t, "requests", d.Paths(), "/robots.txt /")
			page := decode[struct{ URL, Text string }](t, d.run("pages", "export", "--config", example))
			testbed.Equal(t, "export", []string{page.URL, page.Text}, []string{d.URL("a.test/"), "Notes on beekeeping"})
			testbed.Equal(t, "WARC", warcRecords(t, d.run("pages", "export", "--format", "warc", "--config", example)), map[string]int{"warcinfo": 1, c.records: 1})
		})
	}
}

func TestAMistypedStoreIsNeverTakenForAnEmptyOne(t *testing.T) {
	d := deploy(t)
	for _, command := range []string{
		"exclude check a.test", "exclude export", "exclude remove a.test",
		"pages export", "pages search word", "token list", "token revoke fleet", "keys list", "backup copy.db",
	} {
		d.wantFailure(1, "there is no store", strings.Fields(command)...)
	}
}

func TestACommandThatCreatesAStoreSaysSo(t *testing.T) {
	d := deploy(t)
	for _, command := range []string{"exclude add a.test", "seed add a.test", "token create fleet"} {
		d.set(map[string]string{"STORE_URL": filepath.Join(t.TempDir(), "mistyped.db")})
		_, first, _ := d.try(strings.Fields(command)...)
		_, second, _ := d.try(strings.Fields(command)...)
		testbed.Contains(t, first, "a new one was created")
		testbed.Lacks(t, second, "a new one was created")
	}
}

func TestAWrongStoreAddressDoesNoHarm(t *testing.T) {
	d := deploy(t)
	foreign := filepath.Join(t.TempDir(), "app.db")
	testbed.Exec(t, foreign, `CREATE TABLE mine (x)`)
	d.set(map[string]string{"STORE_URL": foreign})
	d.wantFailure(1, "not a Doorstep store", "pause")
	d.wantFailure(1, "not a Doorstep store", "exclude", "add", "a.test")
	testbed.Equal(t, "its tables", testbed.Count(t, foreign, `SELECT count(*) FROM sqlite_schema`), 1)

	d.set(map[string]string{"STORE_URL": "postgress://user:hidden@127.0.0.1/db"})
	for _, command := range []string{"pause", "doctor", "exclude export"} {
		stdout, stderr, _ := d.try(strings.Fields(command)...)
		testbed.Contains(t, stdout+stderr, "postgres://")
		testbed.Lacks(t, stdout+stderr, "hidden")
	}
}

func TestABackupIsAWayBackFromAnUpgrade(t *testing.T) {
	d := deploy(t)
	released, err := os.ReadFile("../store/testdata/format-5.db")
	testbed.Must(t, err)
	path, backup := d.write("old.db", string(released)), filepath.Join(t.TempDir(), "backup.db")
	d.set(map[string]string{"STORE_URL": path})
	d.run("backup", backup)
	for _, file := range []string{path, backup} {
		testbed.Equal(t, "format of "+file, testbed.Count(t, file, `SELECT max(version_id) FROM goose_db_version`), 5)
	}
	_, notes, _ := d.try("exclude", "export")
	testbed.Contains(t, notes, "upgraded from format 5")
}

func TestBotPageIsSmall(t *testing.T) {
	s := deploy(t).serve("--no-crawl")
	for _, language := range allLanguages(t) {
		home := "/" + language.Tag + "/"
		assets := regexp.MustCompile(`<link rel="(?:stylesheet|icon)" href="([^"]+)"`).FindAllStringSubmatch(s.get(home).body, -1)
		size := len(s.get(home, "Accept-Encoding: gzip").body)
		for _, asset := range assets {
			size += len(s.get(asset[1], "Accept-Encoding: gzip").body)
		}
		t.Log(language.Tag, size)
		if size > 50_000 || len(assets) != 2 {
			t.Errorf("%s: %d bytes with %d assets", language.Tag, size, len(assets))
		}
	}
}

func TestImportReportsEveryRejectedRow(t *testing.T) {
	d := deploy(t)
	d.run("exclude", "add", "a.test")
	stdout, stderr, status := d.try("exclude", "import", d.write("list.csv", "Site;Date\r\nwww.a.test;\r\nb.test/me;\r\nco.uk;\r\n*.c.test;2020-01-02\r\n"))
	testbed.Equal(t, "result", fmt.Sprint(stdout, status), "added 2, already present 1, rejected 1\n1")
	testbed.Contains(t, stderr, `line 4: "co.uk": a public suffix`, "that section only")
	for _, format := range []string{"csv", "json"} {
		saved, source := d.run("exclude", "export", "--format", format), d.storeURL
		d.settings["STORE_URL"] = testbed.StoreURL(t)
		d.run("exclude", "import", d.write("saved", saved))
		testbed.Equal(t, "after a round trip", d.run("exclude", "export", "--format", format), saved)
		d.settings["STORE_URL"] = source
	}
	testbed.Equal(t, "seeds", d.run("seed", "import", d.write("seeds.txt", "\ufeffb.test/you\r\nb.test/me/1\r\nb.test/you")), "added 1, already present 1, rejected 0, excluded 1\n")
}

func TestAThemeWithUnknownKeysLoadsWithAWarning(t *testing.T) {
	const warning = "server.theme has messages that no page shows: path_part (own.en.toml), status_buton (own.en.toml)"
	d := deploy(t)
	messages := d.write("theme/own.en.toml", "opt_out_button = 'Leave us be'\nstatus_buton = 'Look'\npath_part = '{{.Old}}'")
	d.settings["SERVER_THEME"] = filepath.Dir(messages)
	s := d.serve("--no-crawl")
	testbed.Contains(t, s.get("/").body, "Leave us be")
	testbed.Contains(t, s.log(), `level=WARN msg="`+warning)
	findings, _, _ := d.try("doctor")
	testbed.Contains(t, findings, "warning  "+warning)

	d.write("theme/own.en.toml", "opt_out_button = 'Leave us be'")
	findings, _, _ = d.try("doctor")
	testbed.Lacks(t, findings+d.serve("--no-crawl").log(), "server.theme")
}
