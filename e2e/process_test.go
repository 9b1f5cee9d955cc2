package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

// process is a command left running.
type process struct {
	*exec.Cmd
	mu     sync.Mutex
	output bytes.Buffer
	ended  chan struct{}
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

func (p *process) log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

func (p *process) stop(signal os.Signal) {
	_ = p.Process.Signal(signal) // it may have ended already
	<-p.ended
}

func (p *process) kill() { p.stop(os.Kill) }

// await returns the first group of a pattern once it is in the process's output.
func (p *process) await(t *testing.T, pattern string) string {
	t.Helper()
	var found []string
	testbed.Eventually(t, pattern, func() bool {
		ended := false
		select {
		case <-p.ended:
			ended = true
		default:
		}
		found = regexp.MustCompile(pattern).FindStringSubmatch(p.log())
		if found == nil && ended {
			t.Fatalf("ended without %q:\n%s", pattern, p.log())
		}
		return found != nil
	})
	return found[len(found)-1]
}

func launch(t *testing.T, command *exec.Cmd) *process {
	t.Helper()
	p := &process{Cmd: command, ended: make(chan struct{})}
	p.Stdout, p.Stderr, p.WaitDelay = p, p, time.Second
	testbed.Must(t, p.Start())
	go func() { _ = p.Wait(); close(p.ended) }()
	t.Cleanup(p.kill)
	return p
}
