// Package proof defines how an owner shows control of a site: by publishing a
// token in DNS, in a well-known file or in a meta tag.
package proof

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// Where a token is published.
const (
	MetaName = "doorstep-verification"
	FilePath = "/.well-known/" + fileName
	fileName = "doorstep-verification.txt"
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

// Judge is Found if the token is among what a site publishes, and otherwise Missing.
func (t Token) Judge(published []string) Result {
	if t.Among(published) {
		return Found
	}
	return Missing
}

// Resolver is the one question that a proof asks of DNS.
type Resolver interface {
	LookupTXT(ctx context.Context, name string) ([]string, error)
}

// InDNS looks for the token's TXT record. The reply is that of the record's own name.
func (t Token) InDNS(ctx context.Context, resolver Resolver, name site.Site) (Result, Reply) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	result, reply := Missing, Reply{Asked: RecordName(name)}
	if name.IsAddress() {
		return result, reply
	}
	for _, host := range []string{RecordName(name), string(name)} {
		records, err := resolver.LookupTXT(ctx, host+".")
		if t.Among(records) {
			return Found, Reply{Asked: host}
		}
		if err != nil && CauseOf(err) != NoSuchName {
			result, reply.Cause = Unreachable, NoDNSAnswer
		}
		if host == reply.Asked {
			reply.Detail = Excerpt(Quotable(records)...)
		}
	}
	return result, reply
}

// Method is a way of showing control.
type Method string

// The methods.
const (
	DNS   Method = "dns"
	File  Method = "file"
	Meta  Method = "meta"
	Staff Method = "staff"
)

// Result is how a check went.
type Result string

// The results.
const (
	Found       Result = "found"
	Pending     Result = "pending"
	Missing     Result = "missing"
	Unreachable Result = "unreachable"
	Disallowed  Result = "disallowed"
	TooSlow     Result = "too_slow" // robots.txt is out of date again before its Crawl-delay is over
	Redirected  Result = "redirected"
	Excluded    Result = "excluded"
)

// MeansGone reports whether the site answered, and without the token.
func (r Result) MeansGone() bool { return r == Missing || r == Redirected }
