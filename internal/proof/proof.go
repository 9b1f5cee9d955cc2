// Package proof defines how an owner shows control of a site: by publishing a
// token in DNS, in a well-known file or in a meta tag.
package proof

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/site"
)

// Where a token is published.
const (
	MetaName = "doorstep-verification"
	FilePath = "/.well-known/doorstep-verification.txt"
)

// Token is public once published, and has nothing to do with the owner's private link.
type Token string

// Record is the text of the TXT record, and of the file.
func (t Token) Record() string { return MetaName + "=" + string(t) }

// RecordName is where the TXT record goes. The site's own name is tried too.
func RecordName(name site.Site) string { return "_doorstep." + string(name) }

// Among reports whether one of the values is the token, alone or as a record.
// Merely containing it is not enough: some pages repeat what a visitor sends.
func (t Token) Among(values []string) bool {
	return t != "" && slices.ContainsFunc(values, func(value string) bool {
		value = strings.Trim(value, " \t\r\n\"\ufeff")
		return value == string(t) || value == t.Record()
	})
}

// InDNS looks for the token's TXT record. An error means that DNS did not answer.
func (t Token) InDNS(ctx context.Context, resolver *net.Resolver, name site.Site) (bool, error) {
	if name.IsAddress() {
		return false, nil
	}
	var failure error
	for _, host := range []string{RecordName(name), string(name)} {
		records, err := resolver.LookupTXT(ctx, host+".")
		if t.Among(records) {
			return true, nil
		}
		if dns, ok := errors.AsType[*net.DNSError](err); err != nil && (!ok || !dns.IsNotFound) {
			failure = err
		}
	}
	return false, failure
}
