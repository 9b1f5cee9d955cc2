//go:build slow && unix

package e2e

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

const mebibyte = 1 << 20

// onSmallDisk moves the store to a disk of so many MiB.
func (d *deployment) onSmallDisk(size int) {
	testbed.OnlyOnSQLite(d)
	disk := d.TempDir()
	output, err := exec.Command("mount", "-t", "tmpfs", "-o", fmt.Sprintf("size=%dm", size), "tmpfs", disk).CombinedOutput()
	if err != nil {
		d.Skipf("cannot mount a small disk: %s", output)
	}
	d.Cleanup(func() { _ = exec.Command("umount", "-l", disk).Run() })
	d.storeURL = filepath.Join(disk, "doorstep.db")
	d.settings["STORE_URL"] = d.storeURL
}

// fillDisk leaves so many MiB of a small disk free, until empty is called.
func (d *deployment) fillDisk(left int) (empty func()) {
	ballast := filepath.Join(filepath.Dir(d.storeURL), "ballast-"+rand.Text())
	var disk syscall.Statfs_t
	testbed.Must(d, syscall.Statfs(filepath.Dir(ballast), &disk))
	size := int(disk.Bavail)*int(disk.Bsize) - left*mebibyte //nolint:gosec // the disk is small
	err := os.WriteFile(ballast, make([]byte, max(size, 0)), 0o600)
	if !errors.Is(err, syscall.ENOSPC) { // the store may have grown meanwhile
		testbed.Must(d, err)
	}
	return func() { testbed.Must(d, os.Remove(ballast)) }
}

func TestTheCrawlLeavesRoomForTheForm(t *testing.T) {
	const why = "its last 8 MiB are kept for opt-outs"
	d := deploy(t)
	d.onSmallDisk(32)
	d.set(map[string]string{"SERVER_OPT_OUTS_PER_HOUR": "0", "CRAWL_MIN_DELAY": "0s"})
	d.Handle("*", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, `<a href="/%s">on</a> <a href="/%s">and on</a>`, rand.Text(), rand.Text())
		for range 8000 {
			fmt.Fprintln(w, rand.Text())
		}
	})
	s := d.serve()
	empty := d.fillDisk(20)
	seeding := []string{"seed", "add"}
	for i := range 8 {
		host := fmt.Sprint("site", i, ".test")
		d.Robots(host, "")
		seeding = append(seeding, d.URL(host+"/"))
	}
	d.run(seeding...)
	s.await(t, "nothing is being fetched.*"+why)
	for i := range 300 {
		s.optOut(fmt.Sprint("out", i, ".test"))
	}
	testbed.Equal(t, "readyz", s.get("/readyz").status, http.StatusOK)
	testbed.Lacks(t, s.log(), "disk is full")

	// A checkpoint may have freed some space meanwhile, so what follows starts from a known amount.
	d.fillDisk(5)
	testbed.Contains(t, d.run("status"), why)
	low := time.Now()
	testbed.Contains(t, d.run("status", "--json"), `"low_disk":true`)
	findings, _, _ := d.try("doctor")
	testbed.Contains(t, findings, why)
	testbed.Contains(t, s.get("/staff/", s.signIn()).body, "disk is nearly full")
	d.wantFailure(1, why, "exclude", "import", d.write("list.txt", "listed.test\n"))
	d.wantFailure(1, why, "seed", "add", d.URL("more.test/"))
	d.wantFailure(1, why, "crawl", "--once")
	d.run("exclude", "add", "gone.test")
	testbed.Equal(t, "a check", strings.Fields(d.run("exclude", "check", "https://a.test/"))[0], "allowed")
	d.wantStopped("on a low disk", low, "site0.test")
	testbed.Equal(t, "URLs that failed", testbed.Count(t, d.storeURL, `SELECT count(*) FROM urls WHERE outcome = 'failed'`), 0)
	empty()
	d.awaitMore(3)
}
