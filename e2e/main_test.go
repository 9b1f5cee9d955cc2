// Package e2e tests the installed binary from outside: through its commands,
// its routes, a browser, and the log of the servers that it crawls.
//
// The tests that need a browser or another outside program, kill the server at
// random, or sit through its real time-outs have the build tag "slow".
package e2e

import (
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

var binary string

func TestMain(m *testing.M) {
	// These tests mostly wait for other processes, so even a small machine can run several.
	if err := flag.Set("test.parallel", "4"); err != nil {
		panic(err)
	}
	os.Exit(installAndRun(m))
}

func installAndRun(m *testing.M) int {
	folder, err := os.MkdirTemp("", "doorstep-e2e")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	install := exec.Command("go", "install", "../cmd/doorstep")
	install.Env = append(os.Environ(), "GOBIN="+folder)
	if output, err := install.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, output))
	}
	binary = filepath.Join(folder, "doorstep")
	return m.Run()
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
