package identity

import (
	"net/netip"
	"time"
)

// RangesPath is where the ranges are served.
const RangesPath = "/ip-ranges.json"

// Ranges is a JAFAR document, whose fields are also those of Google's lists.
type Ranges struct {
	CreationTime string  `json:"creationTime"`
	Prefixes     []Range `json:"prefixes"`
}

// Range has exactly one of its fields.
type Range struct {
	IPv4 netip.Prefix `json:"ipv4Prefix,omitzero"`
	IPv6 netip.Prefix `json:"ipv6Prefix,omitzero"`
}

// NewRanges lists the prefixes as of a time.
func NewRanges(prefixes []netip.Prefix, created time.Time) Ranges {
	ranges := Ranges{CreationTime: created.UTC().Format(time.RFC3339), Prefixes: make([]Range, len(prefixes))}
	for i, prefix := range prefixes {
		if prefix.Addr().Is4() {
			ranges.Prefixes[i].IPv4 = prefix
		} else {
			ranges.Prefixes[i].IPv6 = prefix
		}
	}
	return ranges
}
