// Package identity answers whether an IP address is the crawler's.
package identity

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/policy"
	"github.com/doorstep-bot/doorstep/internal/site"
)

// maxAddresses is the most that are taken from one text.
const maxAddresses = 5

// AddressesIn finds the IP addresses in a log line. Only whole words count, so
// that the version in "Chrome/120.0.0.0" does not.
func AddressesIn(text string) (found []netip.Addr) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`"',;=()<>{}|`+"\u00a0", r) }) {
		word = strings.TrimRight(word, ".")
		address, err := netip.ParseAddr(strings.Trim(word, "[]"))
		if err != nil {
			withPort, _ := netip.ParseAddrPort(strings.TrimRight(word, "]"))
			address = withPort.Addr()
		}
		if address = address.Unmap().WithZone(""); address.IsValid() && !slices.Contains(found, address) && len(found) < maxAddresses {
			found = append(found, address)
		}
	}
	return found
}

// Answer is the verdict on one address.
type Answer string

// The answers.
const (
	Ours         Answer = "ours"
	NotOurs      Answer = "not_ours"
	Unknown      Answer = "unknown" // DNS did not answer
	Unconfigured Answer = "unconfigured"
)

// Check tries the published ranges, and then forward-confirmed reverse DNS.
func Check(ctx context.Context, bot policy.Bot, resolver *net.Resolver, address netip.Addr) Answer {
	switch {
	case slices.ContainsFunc(bot.IPRanges, func(p netip.Prefix) bool { return p.Contains(address) }):
		return Ours
	case bot.ReverseDNS == "" && len(bot.IPRanges) == 0:
		return Unconfigured
	case bot.ReverseDNS == "":
		return NotOurs
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	names, err := resolver.LookupAddr(ctx, address.String())
	for _, name := range names {
		// Whoever holds an address chooses its name, so only our own zone can confirm it.
		if !site.Site(strings.ToLower(strings.TrimSuffix(name, "."))).Within(bot.ReverseDNS) {
			continue
		}
		var forward []netip.Addr
		if forward, err = resolver.LookupNetIP(ctx, "ip", name); slices.ContainsFunc(forward, func(a netip.Addr) bool { return a.Unmap() == address }) {
			return Ours
		}
	}
	if failure, ok := errors.AsType[*net.DNSError](err); err != nil && (!ok || !failure.IsNotFound) {
		return Unknown
	}
	return NotOurs
}
