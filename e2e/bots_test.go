//go:build slow

package e2e

import (
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

// asLab gives a deployment the three bots of the example.
func (d *deployment) asLab() {
	example, err := os.ReadFile("../examples/ai-lab.toml")
	testbed.Must(d, err)
	d.write("doorstep.toml", string(example))
	d.set(map[string]string{"SERVER_PUBLIC_URL": "", "SERVER_PROXY_LISTEN": "127.0.0.1:0", "CRAWL_SCOPE": "seeds"})
}

// fetchAs asks for a page through the proxy, as another crawler would.
func fetchAs(t *testing.T, agent, proxy, token, address string) {
	t.Helper()
	client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", User: url.UserPassword("x", token), Host: proxy}), DisableKeepAlives: true}}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	testbed.Must(t, err)
	request.Header.Set("User-Agent", agent)
	response, err := client.Do(request)
	testbed.Must(t, err)
	testbed.Must(t, response.Body.Close())
}

// agentsSince counts a host's requests by the first word of their user agents.
func (d *deployment) agentsSince(moment time.Time, host string) map[string]int {
	agents := map[string]int{}
	for _, request := range d.Requests(host) {
		agent, _, _ := strings.Cut(request.Header.Get("User-Agent"), "/")
		if request.Start.After(moment) {
			agents[agent]++
		}
	}
	return agents
}

func TestATrainingOnlyOptOutStopsExactlyOneBot(t *testing.T) {
	d := deploy(t)
	d.asLab()
	d.settings["SERVER_PROXY_MODE"] = "tunnel"
	d.Endless("a.test")
	d.Endless("b.test")
	d.run("seed", "add", d.URL("a.test/"), d.URL("b.test/"))
	s := d.serve()
	proxy, token := s.await(t, `serving the proxy" address=(\S+)`), strings.TrimSpace(d.run("token", "create", "trainer", "--bot", "exampletrainer"))
	train := func(host string) { fetchAs(t, "ExampleTrainer/2.0", proxy, token, d.URL(host+"/1")) }
	train("a.test")
	testbed.Equal(t, "training before", d.agentsSince(time.Time{}, "a.test")["ExampleTrainer"], 1)
	_, tunnel := askProxy(t, proxy, token, http.MethodConnect, d.URL("a.test/"))

	s.post("/opt-out", url.Values{"site": {"a.test"}, "use": {"train-ai"}})
	s.post("/opt-out", url.Values{"site": {"b.test"}, "use": {"search"}})
	confirmed := time.Now()
	train("a.test")
	train("b.test")
	testbed.Eventually(t, "search goes on", func() bool { return d.agentsSince(confirmed, "a.test")["ExampleSearch"] >= 5 })
	testbed.Equal(t, "training at the site that refused it", d.agentsSince(confirmed, "a.test")["ExampleTrainer"], 0)
	testbed.Equal(t, "training at the site that refused search", d.agentsSince(confirmed, "b.test")["ExampleTrainer"], 1)
	testbed.Equal(t, "search has stopped there, but for one request under way", d.agentsSince(confirmed, "b.test")["ExampleSearch"] <= 1, true)
	wantClosed(t, "the trainer's tunnel", tunnel)

	pages := d.run("pages", "export")
	testbed.Contains(t, pages, "//a.test")
	testbed.Lacks(t, pages, "//b.test")
	testbed.Equal(t, "pages left for training", d.run("exclude", "filter", "--use", "train-ai", d.write("pages.jsonl", pages)), "")
	d.settings["BOT_USES"] = "search,train-ai"
	testbed.Equal(t, "pages under a use that is not published yet", d.run("pages", "export"), "")
}

func TestCommandsTakeAUse(t *testing.T) {
	d := deploy(t)
	d.asLab()
	d.run("exclude", "add", "a.test", "b.test")
	testbed.Equal(t, "lifting", d.run("exclude", "remove", "--use", "search,archive", "a.test"), "lifted site a.test (search archive)\n")
	testbed.Contains(t, d.run("exclude", "check", "--use", "search", "a.test", "b.test"), "allowed https://a.test", "excluded https://b.test")
	testbed.Equal(t, "for search", d.run("exclude", "export", "--use", "search"), "b.test\n")
	testbed.Equal(t, "for any use", d.run("exclude", "export"), "a.test\nb.test\n")
	d.wantFailure(2, "train-ai", "exclude", "add", "--use", "training", "c.test")
	d.wantFailure(2, "--use is empty", "exclude", "remove", "--use", "", "b.test")
	d.wantFailure(2, "ExampleAssistant", "token", "create", "fleet", "--bot", "Nobody")
	d.run("token", "create", "fleet")
	testbed.Equal(t, "default scopes", d.run("token", "list"), "fleet\tcheck feed seeds pages proxy\n")
}

func TestASecondServeDoesNotRenameTheFirstOnesPage(t *testing.T) {
	d := deploy(t)
	d.settings["BOT_NAME"] = "FirstBot"
	first := d.serve("--no-crawl")
	d.settings["BOT_NAME"] = "SecondBot"
	d.wantFailure(2, "[[bots]]", "serve", "--no-crawl")
	testbed.Contains(t, first.get("/").body, "FirstBot is a web crawler")
	first.kill()
	second := d.serve("--no-crawl")
	testbed.Contains(t, second.log(), "bot.former_names")
	testbed.Contains(t, second.get("/changes").body, "FirstBot is now called SecondBot")
}
