package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

// Each would report success, while the store that was meant stayed as it is.
func TestChangingWhatShouldExistCreatesNoStore(t *testing.T) {
	d := deploy(t)
	for _, command := range []string{"pause", "resume", "score a.test 1", "keys rotate", "proxy ca --replace", "crawl --once"} {
		path := filepath.Join(t.TempDir(), "mistyped.db")
		d.set(map[string]string{"STORE_URL": path})
		d.wantFailure(1, "there is no store", strings.Fields(command)...)
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s created a store", command)
		}
	}
}

func TestAMistypedStoreIsNeverTakenForAnEmptyOne(t *testing.T) {
	d := deploy(t)
	d.settings["STORE_URL"] = testbed.StoreURL(t)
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
