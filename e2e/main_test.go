// Package e2e tests the installed binary from outside: through its commands,
// its routes, a browser, and the log of the servers that it crawls.
//
// A plain run tests the main job and the short commands. The build tag "slow"
// adds the tests that need a browser or another outside program, kill the server,
// sit through its real time-outs, or walk through a feature in many commands.
package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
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
