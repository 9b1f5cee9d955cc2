package doctor

import (
	"fmt"
	"html"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/internal/domain/botauth"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/store"
)

// expect fetches one of the operator's own addresses and looks for a text in it.
func (e *examination) expect(address, text string, followRedirects bool) error {
	dialer := &net.Dialer{Resolver: fetch.NewResolver(e.config.Network.DNSServer)}
	client := &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}}
	if !followRedirects {
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	request, err := http.NewRequestWithContext(e.ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	if err == nil && (response.StatusCode != http.StatusOK || !strings.Contains(html.UnescapeString(string(body)), text)) {
		err = fmt.Errorf("%s answers %d without %q", address, response.StatusCode, text)
	}
	return err
}

func (e *examination) checkPublicURL() {
	address := e.config.Server.PublicURL
	if address == "" {
		return
	}
	e.flag(!strings.HasPrefix(address, "https://"), Warning, "server.public_url is not https, so private links and passwords travel in the clear", "put a reverse proxy with TLS in front")
	err := e.expect(address, e.config.Policy().UserAgent(address), true)
	if !e.flag(err != nil, Problem, fmt.Sprint("the bot page is not at its public URL: ", err), "start serve with this configuration, and check DNS and the reverse proxy") {
		e.pass("the bot page answers at " + address)
	}
}

func (e *examination) checkKeys(st *store.Store) {
	if e.config.Bot.Signature == policy.Unsigned {
		return
	}
	keys, _ := st.SigningKeys(e.ctx) // a store that fails has been reported
	key, found := botauth.Current(keys, st.Now())
	if e.flag(!found, Problem, "bot.signature is on but there is no key", `run "doorstep keys create"`) {
		return
	}
	e.flag(st.Now().Sub(keys[len(keys)-1].CreatedAt) > 365*policy.Day, Warning, "the signing key is over a year old", `run "doorstep keys rotate"`)
	address, _ := url.Parse(e.config.URL()) // the configuration has checked it
	err := e.expect(address.Scheme+"://"+address.Host+botauth.DirectoryPath, key.ID(), false)
	if !e.flag(err != nil, Problem, fmt.Sprint("verifiers cannot find the signing key: ", err), "pass "+botauth.DirectoryPath+" at the host's root to doorstep, without a redirect") {
		e.pass("the signing key is published")
	}
}
