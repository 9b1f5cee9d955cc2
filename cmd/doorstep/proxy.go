package main

import (
	"context"

	"github.com/doorstep-bot/doorstep/cmd/doorstep/terminal"
	"github.com/doorstep-bot/doorstep/handlers/proxy"
	"github.com/doorstep-bot/doorstep/internal/crawler/relay"
	"github.com/doorstep-bot/doorstep/internal/domain/audit"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
)

type proxyCommands struct {
	CA proxyCACommand `cmd:"" name:"ca" help:"Print the certificate that your crawlers must trust, and create it on first use."`
}

type proxyCACommand struct {
	Replace bool `help:"Make a new authority. Running proxies use it at once, so crawlers fail until they trust it."`
	audited
}

func (c proxyCACommand) Run(e *environment) error {
	if err := e.openExistingIf(c.Replace); err != nil {
		return err
	}
	get := e.store.Keys.EnsureProxyAuthority
	if c.Replace {
		get = e.store.Keys.ReplaceProxyAuthority
	}
	root, err := get(e.ctx, c.by())
	if err != nil {
		return err
	}
	if e.store.Created() {
		note("note: there was no store at store.url, so this certificate belongs to a new one")
	}
	if c.Replace {
		note("note: give your crawlers this certificate, and take the old one away from them")
	}
	_, err = terminal.Out.Write(root.PEM())
	return err
}

// proxy makes the proxy of the configured mode. One that is off needs no authority, and so is made blind.
func (e *environment) proxy() (*proxy.Proxy, error) {
	if !e.config.Server.RunsProxy(config.ProxyInspects) {
		return proxy.New(e.store, e.gate(), e.log), nil
	}
	root, err := e.store.Keys.EnsureProxyAuthority(e.ctx, audit.By{Actor: "serve"})
	if err != nil {
		return nil, err
	}
	e.log.Info("for HTTPS, your crawlers must trust the proxy's certificate", "command", "doorstep proxy ca", "sha256", root.Fingerprint())
	visitor, err := e.visitor()
	if err != nil {
		return nil, err
	}
	return proxy.NewInspecting(e.store, relay.New(visitor, relay.Options{}), e.log), nil
}

// noteProxy tells every bot page on the store what can be promised.
func (e *environment) noteProxy(ctx context.Context) error {
	switch {
	case e.config.Server.RunsProxy(config.ProxyInspects):
		return e.store.Accounts.NoteInspecting(ctx, 0)
	case e.config.Server.RunsProxy(config.ProxyTunnels):
		return e.store.Accounts.NoteTunnelling(ctx)
	}
	return nil
}
