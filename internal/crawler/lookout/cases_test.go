package lookout_test

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

type publishedCase struct {
	About, Host string
	DNS         map[string]struct {
		TXT      [][]string
		CNAME    string
		Servfail bool
	}
	// Refused is nil where nothing is known.
	Refused []usage.Use
}

func TestThePublishedCasesHoldFromDNSToTheStore(t *testing.T) {
	text, err := os.ReadFile("../../../clients/record-cases.json")
	testbed.Must(t, err)
	var cases []publishedCase
	testbed.Must(t, json.Unmarshal(text, &cases))
	r := newRig(t)
	for _, c := range cases {
		r.useNewDNS()
		for name, records := range c.DNS {
			var texts []string
			for _, pieces := range records.TXT {
				texts = append(texts, strings.Join(pieces, testbed.Split))
			}
			r.dns.SetTexts(name, texts...)
			r.dns.SetAlias(name, records.CNAME)
			r.dns.SetFailing(name, records.Servfail)
		}
		host := r.url(c.Host).Site
		// A shared host's own record is in the store by the time that a tenant is asked about.
		if host.Within("amazonaws.com") {
			testbed.Must(t, r.lookout.Await(t.Context(), "amazonaws.com"))
		}
		err := r.lookout.Await(t.Context(), host)
		testbed.Equal(t, c.About+": unknown", errors.Is(err, proof.ErrRecordUnknown), c.Refused == nil)
		testbed.Equal(t, c.About, r.refused(c.Host), usage.SetOf(c.Refused...).String())

		r.useNewDNS()
		r.recheckAfter(day)
		testbed.Equal(t, c.About+": left once it is gone", r.exclusions(), "")
	}
}
