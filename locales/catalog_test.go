package locales

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/nicksnyder/go-i18n/v2/i18n"

	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
)

var stamp = flag.Bool("stamp", false, "record that every translation follows today's English")

func load(t *testing.T) *Catalog {
	t.Helper()
	catalog, err := Load(nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

func messagesOf(t *testing.T, tag string) map[string]*i18n.Message {
	t.Helper()
	messages := map[string]*i18n.Message{}
	names, _ := fs.Glob(builtIn, "*."+tag+".toml")
	for _, name := range names {
		file, err := parseFile(builtIn, name)
		if err != nil {
			t.Fatal(name, err)
		}
		for _, message := range file.Messages {
			if messages[message.ID] != nil {
				t.Errorf("%s: %s is defined twice", name, message.ID)
			}
			messages[message.ID] = message
		}
	}
	return messages
}

func TestEveryMessageInEveryLanguage(t *testing.T) {
	english := messagesOf(t, "en")
	for _, printer := range load(t).Printers {
		t.Run(printer.Tag, func(t *testing.T) {
			messages := messagesOf(t, printer.Tag)
			for id, message := range messages {
				if english[id] == nil {
					t.Errorf("%s has no English source", id)
				} else if err := checkAgainst(english[id], message); err != nil {
					t.Errorf("%s: %v", id, err)
				}
			}
			for id, source := range english {
				if messages[id] == nil {
					t.Errorf("%s is missing", id)
				} else if err := renderWithEveryCount(printer, source); err != nil {
					t.Errorf("%s: %v", id, err)
				}
			}
		})
	}
}

func renderWithEveryCount(printer *Printer, source *i18n.Message) error {
	for _, count := range []float64{0, 1, 2, 5, 11, 21, 100, 1.5, 1e6} {
		var args []phrase.Arg
		for _, match := range placeholder.FindAllStringSubmatch(source.Other, -1) {
			args = append(args, phrase.Number(match[1], count))
		}
		text, err := printer.localize(phrase.ID(source.ID), args)
		if err != nil || strings.Contains(text, "<no value>") {
			return fmt.Errorf("with %v gives %q: %w", count, text, err)
		}
	}
	return nil
}

func TestTranslationsFollowTodaysEnglish(t *testing.T) {
	english := messagesOf(t, "en")
	var lines []string
	for _, id := range slices.Sorted(maps.Keys(english)) {
		lines = append(lines, fmt.Sprintf("%.4x %s\n", sha256.Sum256([]byte(english[id].One+"\n"+english[id].Other)), id))
	}
	if *stamp {
		if err := os.WriteFile("translated-from.txt", []byte(strings.Join(lines, "")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	recorded, err := os.ReadFile("translated-from.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range lines {
		if !strings.Contains(strings.ReplaceAll(string(recorded), "\r", ""), line) {
			t.Errorf("the English of %s has changed: update each translation, then run go test ./locales -stamp", strings.Fields(line)[1])
		}
	}
}

func TestNegotiation(t *testing.T) {
	catalog := load(t)
	for header, want := range map[string]string{
		"zh-CN": "zh-Hans", "zh-TW": "zh-Hans", "ar-EG": "ar", "de-CH": "de",
		"": "en", "*": "en", ";;;q=x": "en", "tlh": "en", "pt-BR,pt;q=0.9": "pt", "pt-PT": "pt", "es-419": "es", "en;q=0.1, ES": "es", "fi, pt;q=0.5": "pt",
	} {
		if got := catalog.Negotiate(header).Tag; got != want {
			t.Errorf("%q gives %s, want %s", header, got, want)
		}
	}
}

func TestValues(t *testing.T) {
	catalog := load(t)
	for _, c := range []struct {
		tag  string
		arg  phrase.Arg
		want string
	}{
		{"en", phrase.Span("", 1500*time.Millisecond, time.Minute, 90*time.Minute, 24*time.Hour, 168*time.Hour), "1.5 seconds, 1 minute, 90 minutes, 24 hours, 7 days"},
		{"en", phrase.Bytes("", 2<<20), "2 MiB"},
		{"en", phrase.Bytes("", 12345), "12,345 bytes"},
		{"en", phrase.Moment("", time.Date(2030, 1, 2, 3, 4, 5, 0, time.FixedZone("", 3600))), "2 January 2030, 02:04 UTC"},
		{"pl", phrase.Span("", time.Second, 2*time.Second, 5*time.Second, 1500*time.Millisecond), "1 sekunda, 2 sekundy, 5 sekund, 1,5 sekundy"},
		{"hi", phrase.Number("", 100000), "1,00,000"},
		{"ja", phrase.Day("", time.Date(2030, 3, 2, 0, 0, 0, 0, time.UTC)), "2030年3月2日"},
		{"es", phrase.Span("", 1500*time.Millisecond), "1,5 segundos"},
		{"pt", phrase.Day("", time.Date(2030, 3, 2, 0, 0, 0, 0, time.UTC)), "2 de março de 2030"},
	} {
		if got := catalog.Named(c.tag).Value(c.arg); got != c.want {
			t.Errorf("%s: %q, want %q", c.tag, got, c.want)
		}
	}
}

func folder(name, text string) fs.FS { return fstest.MapFS{name: {Data: []byte(text)}} }

func TestOverrides(t *testing.T) {
	catalog, err := Load([]string{"sv", "en"}, folder("own.sv.toml", "\ufefflanguage_name = 'Svenska'\r\nopt_out_button = 'Stoppa'"))
	if err != nil {
		t.Fatal(err)
	}
	swedish := catalog.Negotiate("es")
	if got := swedish.Name + swedish.T("opt_out_button") + swedish.T("status_button"); got != "SvenskaStoppaCheck" {
		t.Errorf("got %q", got)
	}
	for text, cause := range map[string]string{
		`promise_min_delay = "It waits 5 seconds."`: "{{.Time}}", `home_lead = "{{if}}"`: "placeholders", `= x`: "own.en.toml",
	} {
		if _, err := Load(nil, folder("own.en.toml", text)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func TestUnknownKeysAreNamedAndTheRestIsUsed(t *testing.T) {
	// Earlier versions had all but the last of these, and took any text for them.
	unknown := []string{
		"path_part", "problem_daily_limit", "staff_forbidden_title", "staff_hold_label", "staff_import_titles",
		"staff_release_hold", "status_buton",
	}
	text := "status_button = 'Look'\n"
	var want []string
	for _, key := range unknown {
		text += key + " = '{{if}} {{.Anything}}'\n"
		want = append(want, key+" (own.en.toml)")
	}
	catalog, err := Load(nil, folder("own.en.toml", text))
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(catalog.UnknownKeys, want) {
		t.Errorf("unknown keys: %q", catalog.UnknownKeys)
	}
	if got := catalog.Named("en").T("status_button"); got != "Look" {
		t.Errorf("the known key gives %q", got)
	}
}

func TestOverridesStayInTheirOwnCatalogue(t *testing.T) {
	if _, err := Load(nil, folder("own.en.toml", "status_button = 'Look'")); err != nil {
		t.Fatal(err)
	}
	for _, got := range []string{load(t).Named("en").T("status_button"), English(phrase.Phrase{ID: "status_button"})} {
		if got != "Check" {
			t.Errorf("the built-in message became %q", got)
		}
	}
}
