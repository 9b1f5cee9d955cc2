package proof

import (
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"strings"
	"syscall"
)

// Reply is what a check asked and what came back, for the owner to read.
type Reply struct {
	// Asked is a URL, or the name of a DNS record.
	Asked string
	// Status is 0 unless a web server answered.
	Status int
	Cause  Cause
	// Detail is where a redirect led, or the start of what stood in the token's place.
	Detail string
}

// Cause is why a check got no answer.
type Cause string

// The causes.
const (
	NoSuchName     Cause = "no_such_name"
	NoDNSAnswer    Cause = "no_dns_answer"
	RecordUnknown  Cause = "record_unknown"
	Refused        Cause = "refused"
	BadCertificate Cause = "certificate"
	TimedOut       Cause = "timeout"
	NotPublic      Cause = "not_public"
	Unconfigured   Cause = "unconfigured"
	NoAnswer       Cause = "no_answer"
)

// ErrRecordUnknown is why nothing is sent to a site whose addresses may well resolve.
var ErrRecordUnknown = errors.New("DNS has not said whether the site has an opt-out record (TXT at _doorstep)")

// CauseOf sorts a network error. Its text is not shown, since it names the operator's own machines.
func CauseOf(err error) Cause {
	if errors.Is(err, ErrRecordUnknown) {
		return RecordUnknown
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		if dns.IsNotFound {
			return NoSuchName
		}
		return NoDNSAnswer
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return BadCertificate
	}
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return TimedOut
	}
	if errors.Is(err, syscall.ECONNREFUSED) {
		return Refused
	}
	return NoAnswer
}

// Excerpt shortens what was found to fit a Detail.
func Excerpt(values ...string) string {
	const longest = 200
	text := strings.Join(values, " ")
	text = strings.Join(strings.Fields(text[:min(len(text), 4*longest)]), " ")
	if letters := []rune(text); len(letters) > longest {
		return string(letters[:longest]) + "…"
	}
	return text
}

// Quotable keeps the TXT records that were meant for us. A stranger's CNAME can lead
// to a zone that only our resolver sees, so no other may be shown.
func Quotable(records []string) []string {
	return slices.DeleteFunc(slices.Clone(records), func(record string) bool {
		record = strings.ToLower(record)
		return !strings.Contains(record, "doorstep") && !strings.Contains(record, "refuse=")
	})
}
