//go:build slow

package e2e

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/botauth"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

type signedMessage struct {
	URL    string      `json:"url"`
	Header http.Header `json:"header"`
	Body   string      `json:"body"`
}

func TestAnIndependentVerifierAcceptsTheSignatures(t *testing.T) {
	t.Parallel()
	for form, agent := range map[string]string{"ietf": `sig1="https://bot.example` + botauth.DirectoryPath + `"`, "cloudflare": `"https://bot.example"`} {
		t.Run(form, func(t *testing.T) {
			d := deploy(t)
			needModule(t, "http-message-sig")
			d.set(map[string]string{"BOT_SIGNATURE": form, "SERVER_PUBLIC_URL": "https://bot.example/about"})
			d.wantFailure(2, "keys create", "crawl", "--once", d.URL("a.test/"))
			d.run("keys", "create")
			testbed.Equal(t, "published keys", strings.Count(d.run("keys", "rotate"), "\n"), 2)
			d.Redirect("a.test/", d.URL("www.a.test/caf%C3%A9?q"))
			d.run("crawl", "--once", d.URL("a.test/"))

			var requests []signedMessage
			for _, request := range d.Requests() {
				testbed.Equal(t, "Signature-Agent", request.Header.Get("Signature-Agent"), agent)
				requests = append(requests, signedMessage{URL: d.URL(request.Host + request.Target), Header: request.Header})
			}
			requests = append(requests, signedMessage{URL: d.URL("elsewhere.test/"), Header: requests[1].Header})
			directory := d.serve("--no-crawl").get(botauth.DirectoryPath)
			input, err := json.Marshal(struct {
				Form      string          `json:"form"`
				Directory signedMessage   `json:"directory"`
				Requests  []signedMessage `json:"requests"`
			}{form, signedMessage{"https://bot.example" + botauth.DirectoryPath, directory.header, directory.body}, requests})
			testbed.Must(t, err)
			verifier := exec.Command(need(t, "node"), filepath.Join("node", "verify.js"))
			verifier.Stdin = bytes.NewReader(input)
			output, err := verifier.CombinedOutput()
			want := strings.Repeat("http-message-signatures-directory\n", 2) + strings.Repeat("web-bot-auth\n", 4) + "refused: "
			if err != nil || !strings.HasPrefix(string(output), want) {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}
