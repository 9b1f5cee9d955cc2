//go:build slow

package e2e

import (
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func awaitListener(t *testing.T, address string) {
	t.Helper()
	testbed.Eventually(t, address, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
}

// nginx runs the given part of an http block.
func (d *deployment) nginx(address, block string) {
	d.Helper()
	settings := d.write("nginx.conf", `daemon off; master_process off; pid nginx.pid; events {}
		http { client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp; `+block+` }`)
	p := launch(d.T, exec.Command(need(d.T, "nginx"), "-p", d.dir, "-c", settings, "-e", "error.log"))
	d.Cleanup(func() { p.stop(syscall.SIGTERM) })
	awaitListener(d.T, address)
}

func TestTheNginxExampleLogsNoVisitor(t *testing.T) {
	d := deploy(t)
	front := freeAddress(t)
	d.set(map[string]string{"SERVER_PUBLIC_URL": "http://" + front, "SERVER_OPT_OUTS_PER_HOUR": "1"})
	s := d.serve("--no-crawl")
	example, err := os.ReadFile("../examples/nginx.conf")
	testbed.Must(t, err)
	block := regexp.MustCompile(`(?m)^\s*(ssl_|listen \[).*$`).ReplaceAllString(string(example), "")
	d.nginx(front, strings.NewReplacer("443 ssl", front, "http://127.0.0.1:8080", s.url, "/var/log/nginx/", "").Replace(block))

	visitor := &server{t: t, url: "http://" + front}
	optOut := func(name, claimed string) int {
		return visitor.post("/opt-out", url.Values{"site": {name}}, "Origin: "+visitor.url, "X-Forwarded-For: "+claimed, "User-Agent: MarkedAgent").status
	}
	testbed.Equal(t, "answers, with a forged address on the second", []int{optOut("a.test", "192.0.2.1"), optOut("b.test", "192.0.2.2")}, []int{303, 429})
	visitor.get("/case/MARKEDLINK")
	s.kill()
	testbed.Equal(t, "status without doorstep", visitor.get("/case/MARKEDLINK").status, 502)
	logs, _ := filepath.Glob(filepath.Join(d.dir, "*.log"))
	var logged string
	for _, name := range logs {
		content, _ := os.ReadFile(name)
		logged += string(content)
	}
	testbed.Contains(t, logged, "POST 303")
	testbed.Lacks(t, logged, "127.0.0.1", "192.0.2", "Marked", "MARKED")
}
