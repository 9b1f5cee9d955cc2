//go:build slow && unix

package e2e

import (
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

// pgBouncer starts one in session mode before a new database, and returns that database's address through it.
func (d *deployment) pgBouncer() string {
	d.Helper()
	direct, database := os.Getenv(testbed.PostgresVariable), "test_"+strings.ToLower(rand.Text())
	testbed.Exec(d, direct, "CREATE DATABASE "+database)
	d.Cleanup(func() { testbed.Exec(d, direct, "DROP DATABASE "+database+" WITH (FORCE)") })
	server, err := url.Parse(direct)
	testbed.Must(d, err)
	front := freeAddress(d.T)
	_, port, _ := net.SplitHostPort(front)
	settings := d.write("pgbouncer.ini", fmt.Sprintf(`[databases]
%s = host=%s port=%s user=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = session
`, database, server.Hostname(), server.Port(), server.User.Username(), port))
	args := []string{settings}
	if os.Geteuid() == 0 {
		args = append(args, "--user", "nobody") // it refuses to run as root
	}
	launch(d.T, exec.Command(need(d.T, "pgbouncer"), args...)).await(d.T, "process up")
	return "postgres://doorstep@" + front + "/" + database
}

func TestEverythingWorksThroughPgBouncer(t *testing.T) {
	onlyOnPostgres(t)
	d := deploy(t)
	d.settings["STORE_URL"] = d.pgBouncer()
	s := d.serve()
	d.keepCrawling("a.test")()
	s.optOut("b.test")
	testbed.Equal(t, "exclusions", d.run("exclude", "export"), "b.test\n")
	testbed.Contains(t, d.run("pages", "search", "a.test"), d.URL("a.test/"))
	testbed.Lacks(t, s.log(), "level=ERROR", "failed")
}
