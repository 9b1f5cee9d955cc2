//go:build slow && unix

package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

// ownPostgres starts a server that a test may restart, and returns its address and its pg_ctl.
func ownPostgres(t *testing.T) (address string, control func(...string)) {
	t.Helper()
	folder, err := os.MkdirTemp("", "postgres")
	testbed.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	var attributes syscall.SysProcAttr
	account, err := user.Lookup("postgres")
	if err == nil && os.Geteuid() == 0 { // it refuses to run as root
		uid, _ := strconv.Atoi(account.Uid)
		gid, _ := strconv.Atoi(account.Gid)
		attributes.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		testbed.Must(t, os.Chown(folder, uid, gid))
	}
	listen := freeAddress(t)
	_, port, _ := net.SplitHostPort(listen)
	control = func(args ...string) {
		t.Helper()
		command := exec.Command(need(t, "pg_ctl"), append(args, "-D", filepath.Join(folder, "data"), "-l", filepath.Join(folder, "log"))...)
		command.Dir, command.SysProcAttr, command.Env = folder, &attributes, append(os.Environ(), "PGPORT="+port)
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("pg_ctl %v: %v\n%s", args, err, output)
		}
	}
	control("init", "-o", "-A trust -U doorstep -E UTF8 --no-sync")
	control("start", "-o", "-h 127.0.0.1 -k "+folder)
	t.Cleanup(func() { control("stop", "-m", "immediate") })
	return "postgres://doorstep@" + listen + "/postgres", control
}

func TestAFleetKeepsEveryPromiseThroughFailures(t *testing.T) {
	onlyOnPostgres(t)
	const gap = 150 * time.Millisecond
	d := deploy(t)
	database, control := ownPostgres(t)
	d.set(map[string]string{"STORE_URL": database, "CRAWL_MIN_DELAY": gap.String(), "CRAWL_WORKERS": "4", "CRAWL_SEARCH": "false"})
	starting := []*process{d.start("serve", "--no-crawl"), d.start("serve", "--no-crawl")}
	servers := []*server{serving(t, starting[0]), serving(t, starting[1])}
	workers := []*process{d.start("crawl"), d.start("crawl"), d.start("crawl"), d.start("crawl")}
	var hosts []string
	for i := range 12 {
		hosts = append(hosts, fmt.Sprintf("s%d.test", i))
		d.keepCrawling(hosts[i])
	}
	confirmed := map[string]time.Time{}
	optOutAndGoOn := func() {
		t.Helper()
		host := hosts[len(confirmed)]
		confirmed[host] = servers[len(confirmed)%2].optOut(host)
		for _, other := range hosts[len(confirmed):] {
			d.awaitMore(2, other)
		}
	}
	d.awaitMore(100)
	optOutAndGoOn()
	workers[0].kill()
	testbed.Must(t, workers[1].Process.Signal(syscall.SIGSTOP))
	optOutAndGoOn()
	thawed := time.Now()
	testbed.Must(t, workers[1].Process.Signal(syscall.SIGCONT))
	optOutAndGoOn()

	control("stop", "-m", "immediate")
	down := time.Now()
	testbed.Equal(t, "readiness", servers[0].get("/readyz").status, 503)
	time.Sleep(3 * time.Second)
	for _, host := range hosts {
		d.wantStopped("without a database", down, host)
	}
	control("restart")
	for _, s := range servers {
		testbed.Eventually(t, "recovery", func() bool { return s.get("/readyz").status == 200 })
	}
	optOutAndGoOn()
	d.awaitMore(100)

	for _, host := range hosts {
		if at, out := confirmed[host]; out {
			d.wantStopped("after its opt-out", at, host)
		}
		log, short := d.Requests(host), 0
		for i := 1; i < len(log); i++ {
			if testbed.ShortestGap(log[i-1:i+1]) >= gap {
				continue
			}
			// The frozen worker's one checked request can be too close to the ones on both sides of it.
			short++
			if short > 2 || log[i].Start.Before(thawed) || log[i].Start.After(thawed.Add(time.Second)) {
				t.Errorf("%s: request %d came %s after the last", host, i, testbed.ShortestGap(log[i-1:i+1]))
			}
		}
	}
}
