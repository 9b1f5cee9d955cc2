package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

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
	d := &deployment{T: t, Web: testbed.NewWeb(t, time.Now), dir: t.TempDir(), storeURL: testbed.MigratedStoreURL(t)}
	d.settings = map[string]string{
		"SERVER_LISTEN": "127.0.0.1:0", "STORE_URL": d.storeURL,
		"NETWORK_DNS_SERVER": d.DNS.Addr(), "NETWORK_ALLOW_PRIVATE": "127.0.0.0/8",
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
	err := command.Run()
	if err != nil && !errors.As(err, new(*exec.ExitError)) {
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

// wantStopped allows for the one request that may have been past its final check at the moment.
func (d *deployment) wantStopped(when string, moment time.Time, hosts ...string) {
	d.Helper()
	late := d.since(moment, hosts...)
	if late > 1 {
		d.Errorf("%v: %d requests %s", hosts, late, when)
	}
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

// keepCrawling seeds a site whose requests show that the crawler has had time to misbehave.
func (d *deployment) keepCrawling(host string) (stillCrawling func()) {
	d.Endless(host)
	d.run("seed", "add", d.URL(host+"/"))
	return func() { d.awaitMore(25, host) }
}
