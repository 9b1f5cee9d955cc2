package lists

import (
	"strings"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

func TestAnOwnersListMayComeFromARegistrarOrADNSProvider(t *testing.T) {
	const both = "a.test b.test"
	for text, want := range map[string]string{
		"Domain Name,Expiration Date,Status\nA.TEST,03/04/2031,Active\nB.TEST,2020-01-31,Grace\n":                  both,
		"domain;status\na.test;clientTransferProhibited\nb.test;aktiv\n":                                           both,
		"Domain,Privacy protection status,Auto-renew status,Lock\na.test,OFF,ON,Disabled\nb.test,ON,No,Locked\n":   both,
		`{"Zones":[{"Id":"/zone/1","Name":"a.test."},{"Name":"b.test.","Config":{"Private":false}}]}`:              both,
		`{"result":[{"name":"a.test","name_servers":["ns.dns.test"]},{"name":"b.test","status":"pending"}]}`:       both,
		`{"name":"host.test","sites":["a.test","b.test"]}`:                                                         both,
		`[{"domain":"a.test","nameServers":["ns.dns.test"]},{"name":"other.test","domain":"b.test"}]`:              both,
		`[{"domain":"a.test","registrar":{"name":"names.test"}},{"name":"b.test","account":{"name":"host.test"}}]`: both,
		"domain,action\na.test,block\nb.test,allow\n":                                                              "a.test no_exclusion",
		"domain,block status\na.test,on\nb.test,off\n":                                                             "a.test no_exclusion",
	} {
		list, err := ReadSites([]string{text}, usage.Everything)
		var rows []string
		for _, row := range list.Rows {
			rows = append(rows, string(row.Site)+string(row.Cause))
		}
		if got := strings.Join(rows, " "); got != want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", text, got, err, want)
		}
	}
}
