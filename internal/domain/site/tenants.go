package site

import (
	_ "embed"
	"slices"
	"strings"
)

// The suffix list's library cannot list its rules, so a test writes this file from them, in order.
//
//go:embed shared_hosts.txt
var sharedHostsFile string

var sharedHosts = strings.Fields(sharedHostsFile)

// HasTenants reports whether a public suffix lies anywhere below the site, as s3.amazonaws.com
// does below amazonaws.com. A rule for such a site's whole domain would cover other people's sites.
func (s Site) HasTenants() bool {
	_, found := slices.BinarySearch(sharedHosts, string(s))
	return found
}
