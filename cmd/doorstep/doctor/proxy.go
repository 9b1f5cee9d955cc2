package doctor

import (
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/authority"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/store"
)

const (
	authorityNotice  = 90 * policy.Day
	replaceAuthority = `run "doorstep proxy ca --replace", and give your crawlers the new certificate`
)

func (e *examination) checkProxy(st *store.Store) {
	if !e.config.Server.RunsProxy(config.ProxyInspects) {
		return
	}
	e.checkAuthority(st)
	proxies, _ := st.Accounts.Proxies(e.ctx) // a store that fails has been reported
	warnIf(proxies.Inspecting && proxies.Tunnelling,
		"a proxy in tunnel mode runs on this store too, so the bot page offers none of the inspecting proxy's promises",
		`set server.proxy_mode = "inspect" on every machine`)
	bots := e.config.Policy()
	warnIf(bots.HasSeveral() && slices.Contains(proxies.TokenBots, ""),
		"a proxy token has no bot, so its requests go out as "+bots.Bot.Name,
		`replace it with one from "doorstep token create NAME --scope proxy --bot BOT"`)
}

func (e *examination) checkAuthority(st *store.Store) {
	root, err := st.Keys.ProxyAuthority(e.ctx)
	if errors.Is(err, store.ErrNotFound) {
		warn("the proxy has no certificate authority yet", `run "doorstep proxy ca", and give your crawlers what it prints`)
		return
	}
	var own, sample *x509.Certificate
	if err == nil {
		own, sample, err = tryAuthority(root)
	}
	if err != nil {
		e.problem(fmt.Sprint("the proxy's authority cannot vouch for a site: ", err), replaceAuthority)
		return
	}
	expiry := own.NotAfter.Format(time.DateOnly)
	pass(fmt.Sprintf("the proxy's authority works until %s, and has the SHA-256 fingerprint %s",
		expiry, root.Fingerprint()))
	warnIf(time.Until(own.NotAfter) < authorityNotice, "the proxy's authority expires on "+expiry, replaceAuthority)
	_, err = sample.Verify(x509.VerifyOptions{})
	warnIf(err == nil,
		"this machine trusts the proxy's authority for everything, so whoever has the store can pose to it as any site",
		"take the certificate out of the system's trust store and SSL_CERT_FILE, and give it to your crawlers alone")
}

// tryAuthority returns the authority's certificate, and a site's that a crawler would accept.
func tryAuthority(root authority.Root) (own, sample *x509.Certificate, err error) {
	issuer, err := authority.NewIssuer(root)
	if err != nil {
		return nil, nil, err
	}
	issued, err := issuer.Issue("doctor.invalid", time.Now())
	if err != nil {
		return nil, nil, err
	}
	sample, err = x509.ParseCertificate(issued.Certificate[0])
	if err != nil {
		return nil, nil, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(issuer.Authority)
	_, err = sample.Verify(x509.VerifyOptions{Roots: trusted})
	return issuer.Authority, sample, err
}
