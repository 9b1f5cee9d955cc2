package crawl

import (
	"context"

	"github.com/doorstep-bot/doorstep/internal/extract"
	"github.com/doorstep-bot/doorstep/internal/policy"
	"github.com/doorstep-bot/doorstep/internal/robots"
	"github.com/doorstep-bot/doorstep/store"
)

// Longer than a reading of robots.txt, so that on a very slow site the two
// files do not take every turn between them.
const tdmRepLife = 3 * policy.Day

func (v *visit) needsTDMRep() bool {
	return v.Policy.Bot.Mines() && v.store.Now().Sub(v.rules.TDMRepReadAt) >= tdmRepLife
}

// readTDMRep takes any failure to mean that the site has no such file, as TDMRep
// says. It returns no step if the answer has a hindrance for its caller to deal with.
func (v *visit) readTDMRep(ctx context.Context) (*store.Step, answer, error) {
	a, err := v.request(ctx, order{purpose: forFile, url: v.rules.Root.At(extract.TDMRepPath), read: v.readUpTo(robots.MaxBytes)})
	step := &store.Step{}
	switch {
	case err != nil:
		return nil, a, err
	case a.hindrance == robotsUnread:
		return step, a, nil // they have just run out, and the page asks for them next
	case a.hindrance == excluded, a.hindrance == disallowed:
	case a.hindrance != unhindered:
		return nil, a, nil
	case a.failed():
		step.Fetch = &a.log
		if v.state.Failures < 2 {
			return step, a, nil // the whole site is backing off, and the file is asked for again afterwards
		}
	default:
		a.log.Outcome = store.Rules
		step.Fetch, v.rules.TDMRep = &a.log, a.body
	}
	v.rules.TDMRepReadAt = v.store.Now()
	step.Origins = []store.Origin{v.rules.Origin}
	v.rules = nil // they may need more of the budget now
	return step, a, nil
}
