//go:build slow && unix

package e2e

import (
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestDoctorSeesTimesFromTheFutureUntilACrawlBringsThemBack(t *testing.T) {
	d := deploy(t)
	d.run("seed", "add", "a.test")
	d.run("exclude", "add", "a.test")
	testbed.Exec(t, d.settings["STORE_URL"], `UPDATE sites SET last_done = ready_at + 31536000000, ready_at = ready_at + 31536000000`)
	before, _, _ := d.try("doctor")
	testbed.Contains(t, before, "times from the future: sites' waits")
	d.run("crawl", "--once")
	after, _, _ := d.try("doctor")
	testbed.Lacks(t, after, "from the future")
}
