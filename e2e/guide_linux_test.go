//go:build slow

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

// guideLines returns the lines of the code blocks in one language under a heading of the guide.
func guideLines(t *testing.T, heading, language string) (lines []string) {
	t.Helper()
	guide, err := os.ReadFile("../docs/guides/own-crawler.md")
	testbed.Must(t, err)
	_, section, _ := strings.Cut(string(guide), "## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n##")
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(section, -1) {
		lines = append(lines, strings.FieldsFunc(block[1], func(r rune) bool { return r == '\n' })...)
	}
	return lines
}

// startAuthority runs a certificate authority that the machine trusts, and returns the variable that names it.
func (m *machine) startAuthority() string {
	const roots = "/etc/ssl/certs/ca-certificates.crt"
	m.run(`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=pebble -addext subjectAltName=IP:127.0.0.1 \
		-keyout api.key -out api.pem; cp api.pem ` + roots)
	m.write("pebble.json", `{"pebble": {"listenAddress": "127.0.0.1:14000", "managementListenAddress": "127.0.0.1:15000",
		"certificate": "api.pem", "privateKey": "api.key", "httpPort": 80, "tlsPort": 443, "keyAlgorithm": "ecdsa"}}`)
	m.env = append(m.env, "SSL_CERT_FILE="+roots, "CURL_CA_BUNDLE="+roots, "NODE_EXTRA_CA_CERTS="+roots)
	launch(m.T, m.command("PEBBLE_VA_NOSLEEP=1 PEBBLE_WFE_NONCEREJECT=0 exec pebble -config pebble.json"))
	m.await("curl -fsS https://127.0.0.1:14000/dir; curl -fsS https://127.0.0.1:15000/roots/0 >> " + roots)
	return "DOORSTEP_SERVER_ACME_DIRECTORY=https://127.0.0.1:14000/dir"
}

func (m *machine) await(script string) {
	m.Helper()
	testbed.Eventually(m, script, func() bool { return m.command(script).Run() == nil })
}

// A readersCrawler is what the reader has already. Its source has a place for the first of the guide's lines, and one for the rest.
type readersCrawler struct{ heading, language, project, file, source, start string }

var readersCrawlers = []readersCrawler{
	{"Python", "python", "python -m venv --system-site-packages --without-pip .; echo 'exec python -m pip \"$@\"' > bin/pip; chmod +x bin/pip",
		"crawl.py", "%s\n%s", "python crawl.py"},
	{"Node", "js", "echo {} > package.json", "crawl.mjs", "%s\n%s", "node crawl.mjs"},
	{"Go", "go", "go mod init crawler", "crawl.go",
		"package main\nimport \"net/http\"\n%s\nfunc main() {\n%s\nif err != nil { panic(err) }\npage.Body.Close()\n}", "test -e crawler || go build; ./crawler"},
	{"PHP", "php", "true", "crawl.php", "<?php\n%s\n%s", "php crawl.php"},
}

func TestTheGuideToACrawlerOfOnesOwn(t *testing.T) {
	for _, program := range []string{"pebble", "openssl", "python", "npm", "php"} {
		need(t, program)
	}
	m := machineWithPackage(t)
	web := testbed.NewWeb(t, time.Now)
	web.Page("a.test/", "Hello")
	m.write("/etc/hosts", "127.0.0.1 localhost bot.example.org a.test\n")
	authority := m.startAuthority()
	// The test is root already, and the machine reaches no registry.
	m.write("/usr/local/sbin/sudo", "#!/bin/sh\nexec \"$@\"")
	m.write("/usr/local/sbin/apt", "#!/bin/sh\nexec dpkg --\"$@\"")
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	testbed.Must(t, err)
	m.env = append(m.env, "PIP_NO_BUILD_ISOLATION=0", "PIP_NO_INDEX=1", "npm_config_offline=true", "GOCACHE="+strings.TrimSpace(string(goCache)))

	commands := guideLines(t, "Put the page up", "sh")
	m.run(commands[0])
	// Too early, these would publish the default bot's policy for good, and save an address that leads nowhere.
	m.wantFailure("timeout 20 doorstep serve", "sudo doorstep init")
	m.wantFailure(commands[3]+"; test -e crawler.env", "sudo doorstep init")
	questions, keyboard := atTerminal(t, m.command(commands[1]))
	fmt.Fprint(keyboard, "ExampleBot\rExample Ltd\rbot@example.org\rbot.example.org\rown\r")
	testbed.Equal(t, "status of init", questions.status(), 0)
	testbed.Contains(t, questions.log(), commands[2:]...)
	testbed.Equal(t, "the command that startUnit stands for", commands[2], "sudo systemctl enable --now doorstep")
	m.startUnit(installedUnit, authority+" DOORSTEP_NETWORK_DNS_SERVER="+web.DNS.Addr())
	m.env = append(m.env, strings.Fields(m.run(commands[3]+"; env | grep ^DOORSTEP_"))...)
	testbed.Contains(t, m.run(commands[3]), "token revoke crawler")
	testbed.Equal(t, "a backup's owner", m.run("SUDO_UID=1234 doorstep backup mine.db >/dev/null; stat -c '%u %a' mine.db"), "1234 600\n")
	m.await("curl -fsSL http://bot.example.org | grep ExampleBot")

	inFolder := func(c readersCrawler, script string) string {
		return "mkdir -p " + c.language + "; cd " + c.language + "; PATH=$PWD/bin:$PATH; " + script
	}
	for i, crawler := range readersCrawlers {
		install, code := guideLines(t, crawler.heading, "sh"), guideLines(t, crawler.heading, crawler.language)
		if len(commands)+len(install) > 5 || len(code) > 5 {
			t.Errorf("%s takes more than five commands or five lines", crawler.heading)
		}
		m.run(inFolder(crawler, crawler.project+"\n"+strings.Join(install, "\n")))
		source := fmt.Sprintf(crawler.source, code[0], strings.Join(code[1:], "\n"))
		m.write(crawler.language+"/"+crawler.file, strings.ReplaceAll(source, "https://example.org/", web.URL("a.test/")))
		m.run(inFolder(crawler, crawler.start))
		testbed.Equal(t, "requests up to "+crawler.heading, len(web.Requests()), i+1)
		testbed.Contains(t, questions.log(), "User-Agent "+web.Requests()[i].Header.Get("User-Agent")+"\n")
	}

	// A new project's settings have an empty ADDONS, which undoes lines that are put above it.
	m.write("python/added", strings.Join(guideLines(t, "Scrapy", "python"), "\n")+"\n")
	m.run("cd python; bin/python -m scrapy startproject shop .; cp shop/settings.py made")
	scrapy := func(parts string) string {
		// Without -B, a file of the same size that is written within a second would be taken from Python's cache.
		return "cd python; cat " + parts + " > shop/settings.py; bin/python -B -m scrapy fetch -s ROBOTSTXT_OBEY=0 " + web.URL("a.test/")
	}
	testbed.Contains(t, m.run(scrapy("added made")+" || true"), "end of settings.py")
	testbed.Contains(t, m.run(scrapy("made added")), "Hello")
	testbed.Contains(t, questions.log(), "User-Agent "+web.Requests()[len(readersCrawlers)].Header.Get("User-Agent")+"\n")

	m.run("curl -fsS -d site=a.test https://bot.example.org/opt-out")
	testbed.Contains(t, m.run(scrapy("made added")+" || true"), "doorstep/refused/excluded")
	for _, crawler := range readersCrawlers {
		m.wantFailure(inFolder(crawler, crawler.start), "excluded")
	}
	testbed.Equal(t, "requests in all", len(web.Requests()), len(readersCrawlers)+1)
}
