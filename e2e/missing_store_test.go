package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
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
