// Package e2e tests the installed binary from outside: through its commands,
// its routes, a browser, and the log of the servers that it crawls.
//
// The tests that need a browser or another outside program, kill the server at
// random, or sit through its real time-outs have the build tag "slow".
package e2e

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"testing"
	"time"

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

// deployment is a folder outside the checkout, a store, and a web to crawl.
type deployment struct {
	*testing.T
	*testbed.Web
	dir, storeURL string
	// settings holds configuration by TABLE_KEY.
	settings map[string]string
}

func deploy(t *testing.T) *deployment {
	t.Helper()
	t.Parallel()
	d := &deployment{T: t, Web: testbed.NewWeb(t, time.Now), dir: t.TempDir(), storeURL: testbed.StoreURL(t)}
	d.settings = map[string]string{
		"SERVER_LISTEN": "127.0.0.1:0", "STORE_URL": d.storeURL, "NETWORK_DNS_SERVER": d.DNS.Addr(), "NETWORK_ALLOW_PRIVATE": "127.0.0.0/8",
		"CRAWL_MIN_DELAY": "20ms", "CRAWL_ADDRESS_DELAY": "0s", "CRAWL_LATENCY_FACTOR": "0", "CRAWL_DAILY_CAP": "0",
	}
	d.write("roots.pem", string(d.RootPEM))
	return d
}

func (d *deployment) set(settings map[string]string) { maps.Copy(d.settings, settings) }

func (d *deployment) write(name, content string) string {
	d.Helper()
	path := filepath.Join(d.dir, name)
	testbed.Must(d, os.MkdirAll(filepath.Dir(path), 0o750))
	testbed.Must(d, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (d *deployment) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(d.Context(), binary, args...)
	command.Dir, command.Env = d.dir, append(os.Environ(), "SSL_CERT_FILE="+filepath.Join(d.dir, "roots.pem"))
	for key, value := range d.settings {
		command.Env = append(command.Env, "DOORSTEP_"+key+"="+value)
	}
	return command
}

// try runs a command to its end.
func (d *deployment) try(args ...string) (stdout, stderr string, status int) {
	d.Helper()
	var out, errs bytes.Buffer
	command := d.command(args...)
	command.Stdout, command.Stderr = &out, &errs
	if err := command.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		d.Fatal(err)
	}
	return out.String(), errs.String(), command.ProcessState.ExitCode()
}

// run returns the output of a command that must succeed.
func (d *deployment) run(args ...string) string {
	d.Helper()
	stdout, stderr, status := d.try(args...)
	if status != 0 {
		d.Fatalf("doorstep %v: status %d\n%s%s", args, status, stdout, stderr)
	}
	return stdout
}

func (d *deployment) wantFailure(status int, message string, args ...string) {
	d.Helper()
	_, stderr, got := d.try(args...)
	testbed.Equal(d, fmt.Sprint("status of ", args), got, status)
	testbed.Contains(d, stderr, message)
}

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
		if found = regexp.MustCompile(pattern).FindStringSubmatch(p.log()); found == nil && ended {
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

func (d *deployment) start(args ...string) *process { return launch(d.T, d.command(args...)) }

func (d *deployment) serve(args ...string) *server {
	d.Helper()
	return serving(d.T, d.start(append([]string{"serve"}, args...)...))
}

// storeBytes is everything that the store holds, for finding what it should not.
func (d *deployment) storeBytes() string {
	d.Helper()
	if testbed.OnPostgres() {
		db := testbed.Raw(d, d.storeURL)
		defer db.Close()
		var dump string
		testbed.Must(d, db.QueryRow(`SELECT string_agg(query_to_xml('SELECT * FROM ' || quote_ident(tablename), true, false, '')::text, '')
			FROM pg_tables WHERE schemaname = current_schema()`).Scan(&dump))
		return dump
	}
	return testbed.StoreFiles(d, d.storeURL)
}

// awaitMore waits until the hosts have had so many further requests.
func (d *deployment) awaitMore(requests int, hosts ...string) {
	d.Helper()
	want := len(d.Requests(hosts...)) + requests
	testbed.Eventually(d, fmt.Sprint("more requests to ", hosts), func() bool { return len(d.Requests(hosts...)) >= want })
}

// since counts the requests that began after a moment.
func (d *deployment) since(moment time.Time, hosts ...string) (count int) {
	for _, request := range d.Requests(hosts...) {
		if request.Start.After(moment) {
			count++
		}
	}
	return count
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testbed.Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}
