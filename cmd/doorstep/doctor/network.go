package doctor

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/internal/desk/sso"
	"github.com/doorstep-bot/doorstep/internal/domain/botauth"
	"github.com/doorstep-bot/doorstep/internal/domain/dnsrecord"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/accounts"
)

// expect fetches one of the operator's own addresses and looks for a text in it.
func (e *examination) expect(address, text string, followRedirects bool) error {
	dialer := &net.Dialer{Resolver: fetch.NewResolver(e.config.Network.DNSServer)}
	transport := &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}
	client := &http.Client{Timeout: 10 * time.Second, Transport: transport}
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
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK || !strings.Contains(html.UnescapeString(string(body)), text) {
		return fmt.Errorf("%s answers %d without %q", address, response.StatusCode, text)
	}
	return nil
}

func (e *examination) checkPublicURL() {
	address := e.config.Server.PublicURL
	if address == "" {
		return
	}
	warnIf(!strings.HasPrefix(address, "https://"),
		"server.public_url is not https, so private links and passwords travel in the clear",
		`make it https, and set server.https = "acme" or put a reverse proxy with TLS in front`)
	// The operator's home page may name the bot too, but has no opt-out form.
	if err := cmp.Or(e.expect(address, e.config.Bot.Name, true), e.expect(address, `/opt-out"`, true)); err != nil {
		e.problem(fmt.Sprint("the bot page is not at its public URL: ", err),
			"start serve with this configuration, and check that DNS, the firewall and any reverse proxy lead to server.listen, "+e.config.Server.Listen)
		return
	}
	pass("the bot page answers at " + address)
}

// checkRecords asks about the bot page's own host, so that nobody else's DNS hears of it.
func (e *examination) checkRecords() {
	own, err := site.ParseURL(e.config.Server.PublicURL)
	if err != nil {
		return
	}
	finding := dnsrecord.LookUp(e.ctx, fetch.NewResolver(e.config.Network.DNSServer), own.Site, time.Now())
	if finding.Failed() {
		e.problem("DNS does not answer for TXT "+proof.RecordName(own.Site)+", and no site is fetched or allowed until it answers for that site",
			"give this machine a resolver that answers TXT questions, or set network.dns_server")
	}
}

func (e *examination) checkKeys(st *store.Store) {
	if e.config.Bot.Signature == policy.Unsigned {
		return
	}
	signingKeys, _ := st.Keys.SigningKeys(e.ctx) // a store that fails has been reported
	key, found := botauth.Current(signingKeys, st.Now())
	if !found {
		e.problem("bot.signature is on but there is no key", `run "doorstep keys create"`)
		return
	}
	age := st.Now().Sub(signingKeys[len(signingKeys)-1].CreatedAt)
	warnIf(age > 365*policy.Day, "the signing key is over a year old", `run "doorstep keys rotate"`)
	address, _ := url.Parse(e.config.URL()) // the configuration has checked it
	if err := e.expect(address.Scheme+"://"+address.Host+botauth.DirectoryPath, key.ID(), false); err != nil {
		e.problem(fmt.Sprint("verifiers cannot find the signing key: ", err),
			"pass "+botauth.DirectoryPath+" at the host's root to doorstep, without a redirect")
		return
	}
	pass("the signing key is published")
}

func (e *examination) checkSignIn(members []accounts.Member) {
	if e.config.SignIn.Issuer != "" {
		err := sso.New(e.config.SignIn, "", fetch.NewResolver(e.config.Network.DNSServer), time.Now).Check(e.ctx)
		if err == nil {
			pass("the single sign-on provider answers")
			return
		}
		e.problem(err.Error(), "set signin.oidc_issuer to exactly the issuer that the provider names, and check that it runs")
	}
	hasPassword := func(m accounts.Member) bool { return m.Password != "" && !m.Disabled }
	warnIf(!slices.ContainsFunc(members, hasPassword),
		"nobody can sign in to review takedowns", `run "doorstep staff add NAME --role admin"`)
}
