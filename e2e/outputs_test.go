package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestNoOutputReplacesTheStoreTheConfigurationOrAnInput(t *testing.T) {
	d := deploy(t)
	d.settings["STORE_URL"] = "doorstep.db"
	d.run("exclude", "add", "a.test")
	inputs := map[string]string{
		"doorstep.toml": "# mine\n", "list.txt": "a.test\n", "urls.txt": "b.test\n", "r.part": "b.test\n", "notes.txt": "mine\n",
		"in/doorstep.db": "b.test\n", "in/doorstep.toml": "b.test\n",
	}
	for name, content := range inputs {
		d.write(name, content)
	}
	at := func(name string) string { return filepath.Join(d.dir, name) }
	testbed.Must(t, os.Mkdir(at("in/deep"), 0o750))
	testbed.Must(t, os.Link(at("doorstep.db"), at("hard")))
	for link, target := range map[string]string{"soft": "doorstep.db", "here": ".", "deep": "in/deep", "dangling": "doorstep.db-journal", "loop": "loop/x"} {
		testbed.Must(t, os.Symlink(target, at(link)))
	}

	for arguments, want := range map[string]string{
		"urls.txt --out out --receipt doorstep.db":                 "the store",
		"urls.txt --out out --receipt doorstep.db --list list.txt": "the store",
		"urls.txt --out out --receipt soft":                        "the store",
		"urls.txt --out out --receipt hard":                        "the store",
		"urls.txt --out out --receipt dangling":                    "the store",
		"urls.txt --out out --receipt here/doorstep.db-wal":        "the store",
		"urls.txt --out out --receipt deep/../../doorstep.db-shm":  "the store",
		"urls.txt --out out --receipt new/../doorstep.db-upkeep":   "the store",
		"urls.txt --out doorstep.db-search-wal/new":                "the store",
		"in/doorstep.db --out .":                                   "the store",
		"in/doorstep.toml --out here":                              "the configuration",
		"urls.txt --out out --receipt list.txt --list list.txt":    "an input",
		"urls.txt --out here":                                      "an input",
		"r.part --out out --receipt r":                             "an input",
		"urls.txt --out out --receipt here/out/urls.txt":           "another output",
		"urls.txt --out out --receipt out":                         "another output",
		"urls.txt --out out --receipt notes.txt":                   "is no receipt",
		"urls.txt --out out --receipt loop":                        "loop",
	} {
		_, stderr, status := d.try(append([]string{"dataset", "filter"}, strings.Fields(arguments)...)...)
		if status == 0 || !strings.Contains(stderr, want) {
			t.Fatalf("%s: status %d, %s", arguments, status, stderr)
		}
	}

	for name, content := range inputs {
		now, err := os.ReadFile(at(name))
		testbed.Must(t, err)
		testbed.Equal(t, name, string(now), content)
	}
	testbed.Equal(t, "the store", d.run("exclude", "export"), "a.test\n")
	for range 2 {
		d.run("dataset", "filter", "urls.txt", "--out", ".", "--dry-run")
		d.run("dataset", "filter", "urls.txt", "--out", "out", "--receipt", "doorstep.db-receipt")
	}
}
