package bulk

import (
	"maps"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// A site is a gain if asking about it finds a record that refuses something new. Other questions are wasted,
// and those are rationed tightly. So a host whose sites have records is not held back by what others have sent.
const (
	// NamesPerHour is how many sites a visitor's lists may name before the next ones are rationed.
	NamesPerHour = 3 * MaxRows
	// mostWaste is what a list may waste below one domain, and a rationed list in all, beyond what it earns.
	mostWaste = 200
	// reward is how many more questions a gain earns.
	reward = 10
)

// Rations bound the questions of all the lists that one process checks.
type Rations struct {
	mu sync.Mutex
	// pace is for every question, and perDomain for the wasted ones. No list gets past these two.
	pace, perDomain bucket
	// gainsPerDomain is wide, and is there because one wildcard record makes any number of gains.
	gainsPerDomain bucket
	// Where one of these is empty, a list must use its own credit.
	perSite, overall bucket
}

// NewRations starts with every bucket full.
func NewRations() *Rations {
	return &Rations{
		pace:           newBucket(100, time.Second/500),
		perDomain:      newBucket(mostWaste, time.Second),
		gainsPerDomain: newBucket(2*MaxRows, time.Second),
		perSite:        newBucket(2, 30*time.Minute),
		overall:        newBucket(6*MaxRows, time.Second/20),
	}
}

// domainOf is the name that was bought from a registry. A shared host's tenants count as one, since they have one DNS.
func domainOf(name site.Site) site.Site {
	suffix, isOfRegistry := publicsuffix.PublicSuffix(string(name))
	if isOfRegistry || !strings.Contains(suffix, ".") {
		return name.Domain()
	}
	_, parent, _ := strings.Cut(suffix, ".")
	if above := domainOf(site.Site(parent)); !above.IsPublicSuffix() && strings.Contains(parent, ".") {
		return above
	}
	return site.Site(suffix)
}

// everyone is the key of a bucket that all sites share.
const everyone site.Site = ""

// bucket is a token bucket for each key. It remembers only those that are not full.
type bucket struct {
	size    int
	refill  time.Duration
	fullAt  map[site.Site]time.Time
	sweptAt time.Time
}

func newBucket(size int, refill time.Duration) bucket {
	return bucket{size: size, refill: refill, fullAt: map[site.Site]time.Time{}}
}

func (b *bucket) hasToken(key site.Site, now time.Time) bool {
	b.sweep(now)
	return b.fullAt[key].Sub(now) <= time.Duration(b.size-1)*b.refill
}

// take may overdraw, which is paid back before the next token.
func (b *bucket) take(key site.Site, tokens int, now time.Time) {
	from := b.fullAt[key]
	if from.Before(now) {
		from = now
	}
	b.fullAt[key] = from.Add(time.Duration(tokens) * b.refill)
}

func (b *bucket) give(key site.Site, tokens int, now time.Time) { b.take(key, -tokens, now) }

func (b *bucket) sweep(now time.Time) {
	switch since := now.Sub(b.sweptAt); {
	case since < -time.Second:
		clear(b.fullAt) // the clock has stepped back
	case since > time.Minute:
		maps.DeleteFunc(b.fullAt, func(_ site.Site, at time.Time) bool { return at.Before(now) })
	default:
		return
	}
	b.sweptAt = now
}
