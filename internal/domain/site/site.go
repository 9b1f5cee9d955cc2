// Package site turns names and addresses into the canonical values that the
// form, the commands, the store and the crawler all share.
package site

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
	"unicode/utf8"

	"code.dny.dev/ssrf"
	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

// Site is a lower-case ASCII host name without port, final dot or leading
// "www." labels, or an IP address.
type Site string

const (
	maxNameBytes  = 253
	maxLabelBytes = 63
)

// Real hosts have underscores and stray hyphens, which strict IDNA rejects.
var lenientIDNA = idna.New(idna.MapForLookup(), idna.StrictDomainName(false),
	idna.CheckHyphens(false), idna.Transitional(false))

var joiners = strings.NewReplacer("\u200c", "", "\u200d", "")

var privateEndings = []string{"localhost", "localdomain", "local", "internal", "lan", "home.arpa", "invalid", "onion"}

var publicAddresses = ssrf.New()

// IsPublic reports whether addr is routable on the public internet.
func IsPublic(addr netip.Addr) bool {
	return addr.Zone() == "" && publicAddresses.SafeAddr(addr.Unmap()) == nil
}

// canonicalHost returns the ASCII spelling of a host, with its www labels.
func canonicalHost(raw string) (string, error) {
	if strings.Contains(raw, ":") {
		addr, err := netip.ParseAddr(strings.Trim(raw, "[]"))
		if err != nil {
			return "", NotASite
		}
		return addr.Unmap().WithZone("").String(), nil
	}
	host := raw
	if strings.ContainsFunc(raw, func(r rune) bool { return r >= utf8.RuneSelf }) {
		var err error
		// Joiners belong in some Persian and Indic names and are litter elsewhere.
		host, err = lenientIDNA.ToASCII(raw)
		if err != nil {
			host, err = lenientIDNA.ToASCII(joiners.Replace(raw))
		}
		if err != nil || strings.ContainsRune(raw, utf8.RuneError) {
			return "", NotASite
		}
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if len(host) > maxNameBytes {
		return "", NotASite
	}
	for label := range strings.SplitSeq(host, ".") {
		if label == "" || len(label) > maxLabelBytes || strings.ContainsFunc(label, notHostRune) {
			return "", NotASite
		}
	}
	// Resolvers read "0x7f.1" or "2130706433" as addresses; only dotted decimal is one here.
	if endsInNumber(host) && !Site(host).IsAddress() {
		return "", NotASite
	}
	return host, nil
}

func notHostRune(r rune) bool {
	return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' && r != '_'
}

func endsInNumber(host string) bool {
	last := host[strings.LastIndexByte(host, '.')+1:]
	return strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x")
}

// siteOf names the site of a canonical host. The name comes back with a
// Problem too, for hosts that the form refuses.
func siteOf(host string) (Site, error) {
	addr, isAddress := Site(host).Address()
	if isAddress && IsPublic(addr) {
		return Site(host), nil
	}
	if isAddress || hasPrivateEnding(host) {
		return Site(host), NotPublic
	}
	suffix, icann := publicsuffix.PublicSuffix(host)
	if suffix == host {
		if !icann && !strings.Contains(host, ".") {
			return Site(host), NotASite
		}
		return Site(host), PublicSuffix
	}
	for {
		rest, found := strings.CutPrefix(host, "www.")
		if !found || len(rest) <= len(suffix) || isPublicSuffix(rest) {
			break
		}
		host = rest
	}
	// No real ending has an underscore, and the form would read these two as emphasis.
	if strings.HasPrefix(host, "_") && strings.HasSuffix(host, "_") {
		return Site(host), NotASite
	}
	return Site(host), nil
}

func hasPrivateEnding(host string) bool {
	return slices.ContainsFunc(privateEndings, func(ending string) bool { return Site(host).Within(Site(ending)) })
}

func isPublicSuffix(host string) bool {
	suffix, _ := publicsuffix.PublicSuffix(host)
	return suffix == host
}

// Address returns the IP address that the site is, if it is one.
func (s Site) Address() (netip.Addr, bool) {
	if s == "" || (s[len(s)-1] > '9' && !strings.Contains(string(s), ":")) {
		return netip.Addr{}, false
	}
	addr, err := netip.ParseAddr(string(s))
	return addr, err == nil
}

// IsPublicSuffix is true of a name such as s3.amazonaws.com, on which only paths can be excluded.
func (s Site) IsPublicSuffix() bool {
	_, err := siteOf(string(s))
	return errors.Is(err, PublicSuffix)
}

// IsCanonical is false of a private name, a public suffix, and a name with a "www." that a site would drop.
func (s Site) IsCanonical() bool {
	name, err := siteOf(string(s))
	return err == nil && name == s
}

// IsAddress reports whether the site is an IP address rather than a name.
func (s Site) IsAddress() bool {
	_, ok := s.Address()
	return ok
}

// Within reports whether s is domain or one of its subdomains.
func (s Site) Within(domain Site) bool {
	rest, found := strings.CutSuffix(string(s), string(domain))
	return found && (rest == "" || strings.HasSuffix(rest, "."))
}

// OwnsSubdomains is false where the suffix list hands the names below to others.
func (s Site) OwnsSubdomains() bool { return !s.IsAddress() && ("a." + s).SameOwner(s) }

// SameOwner reports whether two sites lie under one registered domain.
func (s Site) SameOwner(other Site) bool {
	ours, err := publicsuffix.EffectiveTLDPlusOne(string(s))
	theirs, _ := publicsuffix.EffectiveTLDPlusOne(string(other))
	return err == nil && ours == theirs
}

// Domain returns the registered domain that the site lies under, or else the site itself.
func (s Site) Domain() Site {
	domain, err := publicsuffix.EffectiveTLDPlusOne(string(s))
	if err != nil || s.IsAddress() {
		return s
	}
	return Site(domain)
}

// Hosts lists the usual host names of the site: its own and, where that is the
// same site, the one with "www.".
func (s Site) Hosts() []string {
	if withWWW, _ := siteOf("www." + string(s)); withWWW == s && !s.IsAddress() {
		return []string{string(s), "www." + string(s)}
	}
	return []string{string(s)}
}

// InURL spells the site as the host part of a URL.
func (s Site) InURL() string {
	if strings.Contains(string(s), ":") {
		return "[" + string(s) + "]"
	}
	return string(s)
}

// InFileName spells the site without the colons of an IPv6 address.
func (s Site) InFileName() string { return strings.ReplaceAll(string(s), ":", "-") }

// Unicode spells the site as its owner would write it.
func (s Site) Unicode() string {
	if name, err := lenientIDNA.ToUnicode(string(s)); err == nil {
		return name
	}
	return string(s)
}

// UnlistedEnding returns the site's last label if the public suffix list does
// not know it, which usually means a typing slip.
func (s Site) UnlistedEnding() string {
	suffix, icann := publicsuffix.PublicSuffix(string(s))
	if icann || strings.Contains(suffix, ".") || s.IsAddress() {
		return ""
	}
	// Endings such as "za" are listed only with a second label.
	if _, listed := publicsuffix.PublicSuffix("example.co." + suffix); listed {
		return ""
	}
	return suffix
}

// IsExample reports whether the site's ending is set aside for examples and tests.
func (s Site) IsExample() bool { return s.Within("example") || s.Within("test") }

// HasUnknownEnding is true of a name that no site can have, not even in an example.
func (s Site) HasUnknownEnding() bool { return s.UnlistedEnding() != "" && !s.IsExample() }

// Reversed returns the labels in reverse order, each followed by a dot, so that
// a domain and its subdomains sort together.
func (s Site) Reversed() string {
	labels := strings.Split(string(s), ".")
	slices.Reverse(labels)
	return strings.Join(labels, ".") + "."
}
