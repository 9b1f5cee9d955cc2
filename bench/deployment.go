package main

import (
	"bufio"
	"database/sql"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	_ "modernc.org/sqlite"
)

const million = 1_000_000

// deployment is a store with settings: delays off and no search, unless changed.
type deployment struct {
	*bench
	folder   string
	settings []string
}

func (b *bench) deploy(settings ...string) *deployment {
	d := &deployment{bench: b, folder: must(os.MkdirTemp(b.dir, "store"))}
	d.settings = append([]string{
		"STORE_URL=" + d.storePath(), "SERVER_LISTEN=" + freeAddress(), "SERVER_OPT_OUTS_PER_HOUR=0",
		"NETWORK_DNS_SERVER=" + b.origin.dns.Addr(), "NETWORK_ALLOW_PRIVATE=127.0.0.1/32",
		"CRAWL_MIN_DELAY=0s", "CRAWL_LATENCY_FACTOR=0", "CRAWL_ADDRESS_DELAY=0s", "CRAWL_DAILY_CAP=0", "CRAWL_SEARCH=false",
	}, settings...)
	return d
}

func (d *deployment) storePath() string { return filepath.Join(d.folder, "doorstep.db") }
func (d *deployment) remove()           { check(os.RemoveAll(d.folder)) }

func (d *deployment) command(args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(d.dir, "doorstep"), args...)
	for _, setting := range d.settings {
		command.Env = append(command.Env, "DOORSTEP_"+setting)
	}
	command.Dir = d.folder
	return command
}

func (d *deployment) run(args ...string) string {
	return strings.TrimSpace(string(must(d.command(args...).Output())))
}

// importLines feeds generated lines to "seed import" or "exclude import".
func (d *deployment) importLines(kind string, count int, line func(int) string) time.Duration {
	var list strings.Builder
	for i := range count {
		list.WriteString(line(i) + "\n")
	}
	command, started := d.command(kind, "import", "-"), time.Now()
	command.Stdin = strings.NewReader(list.String())
	check(command.Run())
	return time.Since(started)
}

func excludedName(i int) string { return fmt.Sprintf("%x.example", uint32(i)*2654435761) }

// deployMillion starts from a copy of a store with a million exclusions.
func (b *bench) deployMillion(settings ...string) *deployment {
	if b.million == "" {
		d := b.deploy()
		s := d.serve("--no-crawl")
		finished := make(chan struct{})
		var took time.Duration
		go func() { took = d.importLines("exclude", million, excludedName); close(finished) }()
		load := s.optOutsUntil(1, 20*time.Millisecond, finished)
		report("Import a million exclusions beside a running form", "under 60 s", took < time.Minute && load.errors == 0,
			"%.0f s; the slowest of %d opt-outs took %.0f ms", took.Seconds(), len(load.latencies), load.percentile(100))
		s.stop()
		d.run("crawl", "--once") // lets the sweep catch up
		b.million = d.storePath()
	}
	d := b.deploy(settings...)
	check(os.WriteFile(d.storePath(), must(os.ReadFile(b.million)), 0o600))
	d.exec(`UPDATE control SET served = FALSE`)
	return d
}

func (d *deployment) exec(statement string) {
	db := must(sql.Open("sqlite", d.storePath()))
	defer db.Close()
	must(db.Exec(statement))
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

// process is a running command.
type process struct{ *exec.Cmd }

func start(command *exec.Cmd) process {
	check(command.Start())
	return process{command}
}

func (p process) stop() {
	_ = p.Process.Signal(os.Interrupt)
	_ = p.Wait()
}

// peakMiB is 0 once the process has ended. The figure that wait returns would
// include this process's own memory at the fork.
func (p process) peakMiB() float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	found := regexp.MustCompile(`VmHWM:\s+(\d+)`).FindSubmatch(status)
	if found == nil {
		return 0
	}
	return must(strconv.ParseFloat(string(found[1]), 64)) / 1024
}

// finish waits for the process and returns the most memory that it held.
func (p process) finish() (peakMiB float64) {
	ended := make(chan error)
	go func() { ended <- p.Wait() }()
	for {
		select {
		case err := <-ended:
			check(err)
			return peakMiB
		case <-time.After(50 * time.Millisecond):
			peakMiB = max(peakMiB, p.peakMiB())
		}
	}
}

func (p process) cpuTime() time.Duration {
	fields := strings.Fields(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.Process.Pid)))))
	const tick = 10 * time.Millisecond
	return time.Duration(must(strconv.Atoi(fields[13]))+must(strconv.Atoi(fields[14]))) * tick
}

type server struct {
	process
	url string
}

func (d *deployment) serve(args ...string) server {
	command := d.command(append([]string{"serve"}, args...)...)
	log := must(command.StderrPipe())
	p := start(command)
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if found := regexp.MustCompile(`bot page" url=(\S+)`).FindStringSubmatch(lines.Text()); found != nil {
			go io.Copy(io.Discard, log) //nolint:errcheck // it ends with the process
			return server{p, found[1]}
		}
	}
	panic("serve did not start")
}
