package policy

import (
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// fullest makes every promise that a policy can make.
func fullest() Policy {
	p := Default()
	p.Bot.FormerNames, p.Bot.Uses, p.Crawl.Topics = []string{"Old"}, []usage.Use{usage.Research}, []string{"bees"}
	p.Bot.IPRanges, p.Bot.Purpose = []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}, Words{"en": "Line one\nline two"}
	p.Bot.Signature = SignIETF
	p.Crawl.Sites = []Override{{Site: "a.test", DailyCap: 1}}
	return p
}

func sentence(p Policy, name string) (found []Promise) {
	return slices.DeleteFunc(p.Promises(), func(promise Promise) bool { return promise.Name != name })
}

func alter(value reflect.Value) {
	switch value.Kind() {
	case reflect.Bool:
		value.SetBool(!value.Bool())
	case reflect.Int, reflect.Int64:
		value.SetInt(value.Int() * 2)
	case reflect.Float64:
		value.SetFloat(value.Float() * 2)
	case reflect.Slice:
		value.Set(reflect.AppendSlice(value, value))
	default:
		value.SetString("keep")
	}
}

func TestEveryValueIsPublishedOrPrivate(t *testing.T) {
	table, err := os.ReadFile("../../../docs/reference/promises.md")
	if err != nil {
		t.Fatal(err)
	}
	for section := range reflect.TypeFor[Policy]().Fields() {
		if section.Type.Kind() == reflect.Slice {
			section.Type = section.Type.Elem()
		}
		for field := range section.Type.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
			if name == "-" {
				continue // nobody can set it
			}
			key, promise := strings.TrimSuffix(section.Tag.Get("toml"), ",omitempty")+"."+name, field.Tag.Get("promise")
			if (promise == "") == (field.Tag.Get("private") == "") {
				t.Errorf("%s must be tagged with either a promise or a reason to be private", key)
			}
			if row := "(?m)^\\| `?" + promise + ".*`" + regexp.QuoteMeta(key) + "`"; !regexp.MustCompile(row).Match(table) {
				t.Errorf("docs/reference/promises.md has no row for %s", key)
			}
			if promise == "" || section.Name != "Crawl" {
				continue // the page shows the others as they are; see handlers
			}
			changed := fullest()
			alter(reflect.ValueOf(&changed.Crawl).Elem().FieldByName(field.Name))
			if reflect.DeepEqual(sentence(changed, promise), sentence(fullest(), promise)) {
				t.Errorf("changing %s does not change the promise %s", key, promise)
			}
		}
	}
}

func TestEveryPromiseHasATest(t *testing.T) {
	table, _ := os.ReadFile("../../../docs/reference/promises.md")
	files, _ := filepath.Glob("../../crawler/*/*_test.go")
	var tests string
	for _, name := range files {
		source, _ := os.ReadFile(name)
		tests += string(source)
	}
	for _, promise := range fullest().Promises() {
		row := regexp.MustCompile("(?m)^\\| `" + promise.Name + "` .*`(Test\\w+)` \\|").FindSubmatch(table)
		if row == nil || !strings.Contains(tests, "func "+string(row[1])+"(") {
			t.Errorf("docs/reference/promises.md names no existing test for %s", promise.Name)
		}
	}
}

func TestEncodingRoundTrips(t *testing.T) {
	decoded, err := Decode(fullest().Encode())
	if err != nil || decoded.Differences(fullest()) != nil {
		t.Errorf("%v, %v", decoded.Differences(fullest()), err)
	}
	decoded.Crawl.Workers, decoded.Crawl.Keep, decoded.Bot.Credits = 1, KeepPages, Words{"en": ""}
	if got := decoded.Differences(fullest()); !slices.Equal(got, []string{"crawl.keep"}) {
		t.Errorf("differences: %v", got)
	}
}

func TestQuietHours(t *testing.T) {
	at := func(hour int) time.Time { return time.Date(2030, 1, 1, hour, 0, 0, 0, time.UTC) }
	for _, c := range []struct {
		from, to, hour int
		until          time.Time
	}{{9, 17, 9, at(17)}, {9, 17, 17, time.Time{}}, {22, 6, 23, at(30)}, {22, 6, 5, at(6)}, {22, 6, 12, time.Time{}}, {3, 3, 3, time.Time{}}} {
		if got := (OwnerSettings{QuietFrom: c.from, QuietTo: c.to}).QuietUntil(at(c.hour).Add(time.Minute)); !got.Equal(c.until) {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

// Workers compare a digest of this text, so keys that are not set must not show in it.
func TestAPolicyWithOneBotSaysNothingOfOthers(t *testing.T) {
	if text := Default().Encode(); strings.Contains(text, "bots =") || strings.Contains(text, "user_agent") {
		t.Error(text)
	}
}
