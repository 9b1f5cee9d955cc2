//go:build slow

package e2e

import (
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

// need returns a program's path. Without it the test is skipped, except in CI.
func need(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		lacking(t, program)
	}
	return path
}

func lacking(t *testing.T, what string) {
	t.Helper()
	if os.Getenv("TEST_REQUIRE_TOOLS") != "" {
		t.Fatalf("%s is not installed", what)
	}
	t.Skipf("%s is not installed", what)
}

// needModule returns the folder of an npm package; "npm install" in e2e/node fetches them.
func needModule(t *testing.T, name string) string {
	t.Helper()
	folder := filepath.Join("node", "node_modules", name)
	if _, err := os.Stat(folder); err != nil {
		lacking(t, "the npm package "+name)
	}
	return folder
}

// sameOnEitherEngine skips a test on PostgreSQL, where it would only see the same pages and files again.
func sameOnEitherEngine(t *testing.T) {
	t.Helper()
	if testbed.OnPostgres() {
		t.Skip("the result is the same on either engine")
	}
}

func onlyOnPostgres(t *testing.T) {
	t.Helper()
	if !testbed.OnPostgres() {
		t.Skip("this needs PostgreSQL; set " + testbed.PostgresVariable)
	}
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.500s", err, text)
	}
	return value
}
