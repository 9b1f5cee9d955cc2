// Package shareddata gives tests the public conformance data, which is kept
// beside the repository rather than in it.
package shareddata

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Read returns a file under ../shared/cases, or skips the test without it.
func Read(t testing.TB, name string) []byte {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	data, err := os.ReadFile(filepath.Join(filepath.Dir(here), "..", "..", "..", "..", "shared", "cases", name))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("../shared/cases/%s is absent", name)
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Cases decodes a JSON list of cases.
func Cases[Case any](t testing.TB, name string) []Case {
	t.Helper()
	var cases []Case
	err := json.Unmarshal(Read(t, name), &cases)
	if err != nil || len(cases) == 0 {
		t.Fatalf("%s: %d cases, %v", name, len(cases), err)
	}
	return cases
}
