package e2e

import (
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestPagesDeleteCountsFirst(t *testing.T) {
	d := deploy(t)
	d.Page("a.test/", "walrusword")
	d.Page("b.test/", "otherword")
	d.run("crawl", "--once", d.URL("a.test/"), d.URL("b.test/"))
	d.run("exclude", "import", d.write("list.txt", "a.test\nb.test\n"))
	d.wantFailure(2, "--hidden", "pages", "delete", "--yes")
	d.wantFailure(2, "--versions", "pages", "delete", "--hidden", "--versions", "--yes")
	d.wantFailure(2, "--site is empty", "pages", "delete", "--hidden", "--site", "", "--yes")
	testbed.Contains(t, d.run("pages", "delete", "--hidden"), "a.test\thidden pages: 1, since ", "in all\thidden pages: 2")
	testbed.Equal(t, "versions", d.run("pages", "delete", "--versions"), "in all\tearlier versions: 0\n")
	testbed.Contains(t, d.storeBytes(), "walrusword")

	testbed.Equal(t, "deleting", d.run("pages", "delete", "--hidden", "--site", "a.test", "--yes"), "deleted hidden pages: 1\n")
	testbed.Lacks(t, d.storeBytes(), "walrusword")
	testbed.Contains(t, d.storeBytes(), "otherword")
	testbed.Contains(t, d.run("history", "a.test"), "delete_hidden", "pages_deleted")
}
