// Package doctor checks an installation and says how to put it right.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strings"

	"github.com/doorstep-bot/doorstep/handlers/web/theme"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/store"
)

// Level is how bad a finding is.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Problem Level = "PROBLEM"
)

// Finding is the result of one check.
type Finding struct {
	Level     Level
	Text, Fix string
}

func (f Finding) String() string {
	if f.Level == OK {
		return fmt.Sprintf("%-8s %s", f.Level, f.Text)
	}
	return fmt.Sprintf("%-8s %s\n%-8s fix: %s", f.Level, f.Text, "", f.Fix)
}

type examination struct {
	ctx      context.Context
	config   config.Config
	findings []Finding
}

func (e *examination) pass(text string) {
	e.findings = append(e.findings, Finding{Level: OK, Text: text})
}

// flag records a finding if wrong, and returns wrong.
func (e *examination) flag(wrong bool, level Level, text, fix string) bool {
	if wrong {
		e.findings = append(e.findings, Finding{level, text, fix})
	}
	return wrong
}

// Examine checks a configuration that has loaded, its store, its public URL and its keys.
func Examine(ctx context.Context, settings config.Config) []Finding {
	e := &examination{ctx: ctx, config: settings}
	e.checkConfig()
	e.checkTheme()
	st := e.openStore()
	if st != nil {
		defer st.Close()
		e.checkStore(st)
	}
	e.checkPublicURL()
	if st != nil {
		e.checkKeys(st)
		e.checkProxy(st)
	}
	return e.findings
}

func (e *examination) checkConfig() {
	c := e.config
	e.pass("the configuration loads")
	e.flag(c.Server.PublicURL == "", Problem, "server.public_url is not set, so nothing public is fetched", "set it to the address at which site owners reach the bot page")
	e.flag(c.Bot.Contact == "", Problem, "bot.contact is not set, so nothing public is fetched", "set it to a mailbox that someone reads")
	e.flag(c.Bot.Operator == "", Warning, "the page does not say who runs the crawler", "set bot.operator")
	e.flag(c.Bot.Name == policy.Default().Bot.Name, Warning, "the crawler has the default name, which others may share", "set bot.name")
	e.flag(len(c.Bot.IPRanges) == 0 && c.Bot.ReverseDNS == "", Warning, "site owners cannot tell you from an impostor", "set bot.ip_ranges or bot.reverse_dns")
	e.flag(len(c.Network.AllowPrivate) > 0 && (c.Crawl.Scope == policy.ScopeWeb || c.Server.Submissions), Warning,
		"a stranger's link can lead the crawler into network.allow_private", "empty that list, or crawl only seeds of your own")
	e.flag(c.PromisesTooMuch(), Warning, config.PromiseWarning, "list those that your own crawler keeps in bot.promises")
	for key, address := range map[string]string{"server.metrics_listen": c.Server.MetricsListen, "server.proxy_listen": c.Server.ProxyListen} {
		at, err := netip.ParseAddrPort(address)
		e.flag(address != "" && !strings.HasPrefix(address, "localhost:") && (err != nil || !at.Addr().IsLoopback() && !at.Addr().IsPrivate()),
			Warning, key+" may be reachable from the internet, without TLS", "listen on a loopback or private address")
	}
}

func (e *examination) checkTheme() {
	look, err := theme.Load(e.config.Server.Theme, e.config.Server.Languages)
	if e.flag(err != nil, Problem, fmt.Sprint(err), "correct the file or the key that is named") {
		return
	}
	e.flag(look.Warning() != "", Warning, look.Warning(), "correct each key, or delete its line")
}

func (e *examination) openStore() *store.Store {
	address := e.config.Store.URL
	if isPath := !strings.Contains(address, "://"); isPath {
		info, err := os.Stat(address)
		if e.flag(err != nil, Problem, fmt.Sprint("the store cannot be found: ", err), `check store.url and the working directory; "doorstep serve" creates a new one`) {
			return nil
		}
		e.flag(info.Mode().Perm()&0o004 != 0 && os.PathSeparator == '/', Warning, "every user of this machine can read the store", "chmod 600 "+address)
	}
	st, err := store.OpenExisting(e.ctx, address)
	if e.flag(errors.Is(err, store.ErrNoStore), Problem, "there is no store at store.url", `check store.url; "doorstep serve" creates a new one`) {
		return nil
	}
	e.flag(err != nil, Problem, fmt.Sprint(err), "check store.url, its permissions and that the database is running; restore a backup if the file is damaged")
	if err == nil && st.UpgradedFrom() > 0 {
		e.pass(fmt.Sprint("the store was upgraded from format ", st.UpgradedFrom()))
	}
	return st
}

func (e *examination) checkStore(st *store.Store) {
	fix := "check the disk's free space and the store's permissions; restore a backup if it is damaged"
	err := st.Examine(e.ctx)
	if errors.Is(err, store.ErrLocked) {
		fix = "end the transaction that another program has open on the store"
	}
	if e.flag(err != nil, Problem, fmt.Sprint(err), fix) {
		return
	}
	e.pass("the store is sound and can be written")
	e.checkErasure(st)
	e.checkIndex(st)
	// Examine has just read and written, so an error here shows as the finding that follows it.
	published, _ := st.Published(e.ctx)
	control, _ := st.Control(e.ctx)
	workers, _ := st.Workers(e.ctx)
	proxies, _ := st.Proxies(e.ctx)
	members, _ := st.Members(e.ctx)
	keys := published.Differences(e.config.Policy())
	e.flag(len(keys) > 0, Warning, "the bot page shows another policy, differing in "+strings.Join(keys, ", "), "restart serve with this configuration, and then each worker")
	e.flag(control.Paused, Warning, "crawling is paused", `run "doorstep resume"`)
	e.flag(len(workers) == 0 && !proxies.Inspecting, Warning, "no crawler is running", `run "doorstep serve" without --no-crawl, or "doorstep crawl"`)
	e.checkSignIn(members)
}
