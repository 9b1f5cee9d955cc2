package identity

import (
	"net/netip"
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
)

// RangesPath is where the ranges are served.
const RangesPath = "/ip-ranges.json"

// Ranges is a JAFAR document, whose fields are also those of Google's lists.
type Ranges struct {
	CreationTime string  `json:"creationTime"`
	Prefixes     []Range `json:"prefixes"`
}

// Range has exactly one of its prefixes.
type Range struct {
	IPv4 netip.Prefix `json:"ipv4Prefix,omitzero"`
	IPv6 netip.Prefix `json:"ipv6Prefix,omitzero"`
	// Services names the bots that use it, where there are several.
	Services []string `json:"services,omitempty"`
}

// NewRanges lists the prefixes of a policy's bots as of a time, each once.
func NewRanges(published policy.Policy, created time.Time) Ranges {
	ranges := Ranges{CreationTime: created.UTC().Format(time.RFC3339), Prefixes: []Range{}}
	places := map[netip.Prefix]int{}
	for _, each := range published.Each() {
		for _, prefix := range each.Bot.IPRanges {
			if _, listed := places[prefix]; !listed {
				places[prefix] = len(ranges.Prefixes)
				ranges.Prefixes = append(ranges.Prefixes, rangeOf(prefix))
			}
			if services := &ranges.Prefixes[places[prefix]].Services; published.HasSeveral() {
				*services = slices.Compact(append(*services, each.Bot.Name))
			}
		}
	}
	return ranges
}

func rangeOf(prefix netip.Prefix) Range {
	if prefix.Addr().Is4() {
		return Range{IPv4: prefix}
	}
	return Range{IPv6: prefix}
}
