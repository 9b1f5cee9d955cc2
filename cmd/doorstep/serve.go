package main

import (
	"context"
	"net"
	"net/http"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/doorstep-bot/doorstep/cmd/doorstep/metrics"
	"github.com/doorstep-bot/doorstep/cmd/doorstep/terminal"
	"github.com/doorstep-bot/doorstep/handlers"
	"github.com/doorstep-bot/doorstep/handlers/api"
	"github.com/doorstep-bot/doorstep/handlers/owner"
	"github.com/doorstep-bot/doorstep/handlers/proxy"
	"github.com/doorstep-bot/doorstep/handlers/staff"
	"github.com/doorstep-bot/doorstep/handlers/tools"
	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/chores"
	"github.com/doorstep-bot/doorstep/internal/crawler/visit"
	"github.com/doorstep-bot/doorstep/internal/desk/webhook"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/process"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/accounts"
)

type serveCommand struct {
	NoCrawl bool `help:"Serve without the embedded crawler."`
}

func (c serveCommand) Run(e *environment) error {
	if err := e.loadConfig(); err != nil {
		return err
	}
	if err := e.openLoaded(store.Options{Journal: e.config.Backup.Journal()}); err != nil {
		return err
	}
	if err := e.startJournal(); err != nil {
		return err
	}
	return c.serve(e, e.welcomeStaff)
}

// welcomeStaff makes sure that somebody can get into the console.
func (e *environment) welcomeStaff() error {
	token, err := e.store.Accounts.InviteFirstAdmin(e.ctx)
	if token != "" {
		terminal.Printf("Set up the first staff account at this one-time link:\n%s\n", staff.SetupURL(e.config.ConsoleURL(), token))
	}
	if token != "" || err != nil {
		return err
	}
	members, err := e.store.Accounts.Members(e.ctx)
	canSignIn := func(m accounts.Member) bool {
		return m.Role == accounts.Admin && !m.Disabled && (!m.SingleSignOn || e.config.SignIn.Issuer != "")
	}
	if err == nil && !slices.ContainsFunc(members, canSignIn) {
		note(`note: every administrator uses single sign-on, which is off; run "doorstep staff add NAME --role admin" with a new name`)
	}
	return err
}

// listeners are nil where their address is not set.
type listeners struct{ public, console, proxy, metrics net.Listener }

func (e *environment) listen() (l listeners, err error) {
	server := &e.config.Server
	for _, each := range []struct {
		key      string
		address  *string
		listener *net.Listener
	}{
		{"server.listen", &server.Listen, &l.public}, {"server.staff_listen", &server.StaffListen, &l.console},
		{"server.proxy_listen", &server.ProxyListen, &l.proxy}, {"server.metrics_listen", &server.MetricsListen, &l.metrics},
	} {
		*each.listener, err = listen(e.ctx, each.key, each.address)
		if err != nil {
			break
		}
	}
	return l, err
}

// serve calls welcome once the addresses are known.
func (c serveCommand) serve(e *environment, welcome func() error) error {
	// Whatever can fail comes first, so that a serve that cannot start publishes nothing.
	l, err := e.listen()
	if err != nil {
		return err
	}
	front, err := web.NewFront(e.store, e.config, e.resolver(), e.log)
	if err != nil {
		return usageError{err}
	}
	crawler, err := e.crawler()
	if err != nil {
		return err
	}
	forward, err := e.proxy()
	if err != nil {
		return err
	}
	if err := e.publishAsServer(); err != nil {
		return err
	}
	if err := e.noteProxy(e.ctx); err != nil {
		return err
	}
	if err := front.Refresh(e.ctx); err != nil {
		return err
	}
	if err := welcome(); err != nil {
		return err
	}
	process.AddThreads()
	group, ctx := errgroup.WithContext(e.ctx)
	e.startListeners(ctx, group, l, front, forward, crawler.Stats)
	if e.config.PromisesTooMuch() {
		e.log.Warn(config.PromiseWarning + "; list those that hold in bot.promises")
	}
	group.Go(func() error { chores.Repeat(ctx, e.log, e.serverChores(front)); return nil })
	if !c.NoCrawl {
		group.Go(func() error { crawler.Run(ctx); return nil })
		group.Go(func() error { e.logProgress(ctx, crawler.Stats); return nil })
	}
	e.log.Info("serving the bot page", "url", e.config.LocalURL(), "console", e.config.ConsoleURL()+staff.Prefix)
	return group.Wait()
}

// startListeners serves each face on its listener, counted if metrics are on.
func (e *environment) startListeners(ctx context.Context, group *errgroup.Group, l listeners, front *web.Front, forward *proxy.Proxy, stats *visit.Stats) {
	counters := metrics.New(e.store, stats)
	start := func(name string, listener net.Listener, handler http.Handler) {
		if l.metrics != nil {
			handler = counters.Count(name, handler)
		}
		group.Go(func() error { return serveHTTP(ctx, listener, handler) })
	}
	public := web.Mount(api.Prefix, api.New(ctx, front), handlers.New(front, owner.Routes, tools.Routes))
	console := staff.New(front)
	if l.console == nil {
		public = web.Mount(staff.Prefix, console, public)
	} else {
		toConsole := http.RedirectHandler(e.config.ConsoleURL()+staff.Prefix, http.StatusSeeOther)
		start("staff", l.console, front.Protect(web.Mount(staff.Prefix, console, toConsole)))
	}
	start("public", l.public, front.Protect(public))
	if l.proxy != nil {
		start("proxy", l.proxy, forward)
		group.Go(func() error { forward.Watch(ctx); return nil })
		e.log.Info("serving the proxy", "address", e.config.Server.ProxyListen, "mode", e.config.Server.ProxyMode)
	}
	if l.metrics != nil {
		start("metrics", l.metrics, counters.Handler())
		e.log.Info("serving metrics", "address", e.config.Server.MetricsListen)
	}
}

func (e *environment) serverChores(front *web.Front) []chores.Chore {
	cases := e.config.Cases
	all := append(e.chores(),
		chores.Chore{Name: "reading the published policy", Every: time.Second, Do: front.Refresh},
		chores.Chore{Name: "noting that serve runs", Every: servingInterval, Do: e.store.Logbook.NoteServing},
		chores.Chore{Name: "listing excluded names", Every: 10 * time.Second, Do: e.store.Exclusions.ListNames},
		chores.OfCases(e.store, cases.EraseAfter.Std()),
		chores.OfProofs(e.store, e.resolver()),
		chores.OfClock(e.store),
	)
	if e.config.Server.RunsProxy(config.ProxyTunnels) {
		all = append(all, chores.Chore{Name: "noting that the proxy runs", Every: accounts.ProxyInterval, Do: e.noteProxy})
	}
	if e.config.Server.RunsProxy(config.ProxyInspects) && os.Getenv("GOGC") == "" {
		all = append(all, chores.Chore{Name: "limiting garbage", Every: 250 * time.Millisecond, Do: process.LimitGarbage})
	}
	if e.config.Backup.Folder != "" {
		all = append(all, chores.OfBackups(e.store, e.config.Backup)...)
	}
	if cases.Webhook != "" {
		sender := webhook.New(e.store, cases.Webhook, e.config.ConsoleURL()+staff.Prefix, cases.Burst, e.resolver())
		all = append(all, chores.Chore{Name: "calling cases.webhook", Every: 2 * time.Second, Do: sender.Send})
	}
	return all
}
