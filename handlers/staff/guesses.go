package staff

import (
	"net/netip"
	"time"

	"github.com/doorstep-bot/doorstep/handlers/web"
)

// The wrong passwords that are allowed in each window.
const (
	guessWindow      = 15 * time.Minute
	guessesPerClient = 10
	// Past this many for one name from all clients, each client gets only a few.
	guessesPerName     = 30
	guessesUnderAttack = 2
	wrongCodesPerName  = 5
)

// attempt is who tries to sign in. The mark is empty unless the browser has signed in under this name before.
type attempt struct {
	client     netip.Prefix
	name, mark string
}

// guesses limits wrong passwords. No limit on a name shuts anyone out, or strangers could lock its holder out.
type guesses struct {
	byClient       *web.Limiter[netip.Prefix]
	byName, byMark *web.Limiter[string]
	underAttack    *web.Limiter[attempt]
	codes          *web.Limiter[string]
}

func newGuesses(now func() time.Time) guesses {
	return guesses{
		byClient:    web.NewLimiter[netip.Prefix](guessesPerClient, guessWindow, now),
		byName:      web.NewLimiter[string](guessesPerName, guessWindow, now),
		byMark:      web.NewLimiter[string](guessesPerClient, guessWindow, now),
		codes:       web.NewLimiter[string](wrongCodesPerName, guessWindow, now),
		underAttack: web.NewLimiter[attempt](guessesUnderAttack, guessWindow, now),
	}
}

// count takes an attempt for a wrong one until it is refunded, or else returns how long to wait.
func (g guesses) count(a attempt) (refund func(), wait time.Duration) {
	if a.mark != "" {
		return func() { g.byMark.Refund(a.mark, 1) }, g.byMark.Take(a.mark, 1)
	}
	if wait := g.byClient.Take(a.client, 1); wait > 0 {
		return nil, wait
	}
	if g.byName.Take(a.name, 1) == 0 {
		return func() {
			g.byClient.Refund(a.client, 1)
			g.byName.Refund(a.name, 1)
		}, 0
	}
	return func() {
		g.byClient.Refund(a.client, 1)
		g.underAttack.Refund(a, 1)
	}, g.underAttack.Take(a, 1)
}
