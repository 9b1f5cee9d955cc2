// Package config reads doorstep.toml and the DOORSTEP_* variables.
package config

import (
	"errors"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/policy"
)

// Config is every setting of one process.
type Config struct {
	Bot     policy.Bot   `toml:"bot"`
	Server  Server       `toml:"server"`
	Store   Store        `toml:"store"`
	Crawl   policy.Crawl `toml:"crawl"`
	Network Network      `toml:"network"`
}

// Server configures the listeners and the public forms.
type Server struct {
	Listen         string         `toml:"listen"`
	PublicURL      string         `toml:"public_url"`
	TrustedProxies []netip.Prefix `toml:"trusted_proxies"`
	OptOutsPerHour int            `toml:"opt_outs_per_hour"`
}

// Store says where the data is and how long logs last.
type Store struct {
	URL       string          `toml:"url"`
	Retention policy.Duration `toml:"retention"`
}

// Network configures outgoing connections.
type Network struct {
	DNSServer    string         `toml:"dns_server"`
	AllowPrivate []netip.Prefix `toml:"allow_private"`
}

// Default returns the built-in settings.
func Default() Config {
	p := policy.Default()
	return Config{
		Bot:   p.Bot,
		Crawl: p.Crawl,
		Server: Server{
			Listen:         "127.0.0.1:8080",
			TrustedProxies: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128")},
			OptOutsPerHour: 200,
		},
		Store: Store{URL: "doorstep.db", Retention: policy.Duration(30 * policy.Day)},
	}
}

// Policy returns the settings that all processes on a store must share.
func (c Config) Policy() policy.Policy {
	return policy.Policy{Bot: c.Bot, Crawl: c.Crawl, Server: policy.Server{PublicURL: c.Server.PublicURL}}
}

// LocalURL stands in for an unset public URL.
func (c Config) LocalURL() string { return listenURL(c.Server.Listen) }

// URL is the address of the bot page.
func (c Config) URL() string { return c.Policy().URL(c.LocalURL()) }

func listenURL(listen string) string {
	if strings.HasPrefix(listen, ":") {
		listen = "localhost" + listen
	}
	return "http://" + listen
}

func (c *Config) normalise() error {
	p := c.Policy()
	faults := policy.Faults{p.Normalise()}
	c.Bot, c.Crawl, c.Server.PublicURL = p.Bot, p.Crawl, p.Server.PublicURL

	faults.Require(c.Server.Listen != "", "server.listen", "must be set")
	for key, address := range map[string]string{"server.listen": c.Server.Listen, "network.dns_server": c.Network.DNSServer} {
		faults.Require(address == "" || isHostPort(address), key, `must be HOST:PORT, such as "127.0.0.1:8080"`)
	}
	policy.Between(&faults, "server.opt_outs_per_hour", c.Server.OptOutsPerHour, 0, 1_000_000_000)
	faults.Require(c.Store.URL != "" && (!strings.Contains(c.Store.URL, "://") || strings.HasPrefix(c.Store.URL, "postgres")),
		"store.url", "must be a SQLite file name or postgres://...")
	faults.Require(c.Store.Retention.Std() >= policy.Day, "store.retention", "must be at least 24h, because the daily cap counts logged requests")
	return errors.Join(faults...)
}

func isHostPort(address string) bool {
	_, port, err := net.SplitHostPort(address)
	_, badPort := strconv.ParseUint(port, 10, 16)
	return err == nil && badPort == nil
}
