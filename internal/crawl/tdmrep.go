package crawl

import (
	"context"
	"errors"

	"github.com/doorstep-bot/doorstep/internal/extract"
	"github.com/doorstep-bot/doorstep/internal/fetch"
	"github.com/doorstep-bot/doorstep/internal/policy"
	"github.com/doorstep-bot/doorstep/internal/robots"
	"github.com/doorstep-bot/doorstep/store"
)

// Longer than a reading of robots.txt, so that on a very slow site the two
// files do not take every turn between them.
const tdmRepLife = 3 * policy.Day

func (v *visit) needsTDMRep() bool {
	return v.Policy.Bot.Mines() && v.store.Now().Sub(v.rules.TDMRepReadAt) >= tdmRepLife &&
		v.rules.file.Check(v.names, extract.TDMRepPath).Allowed
}

// readTDMRep takes any failure to mean that the site has no such file, as TDMRep says.
func (v *visit) readTDMRep(ctx context.Context) (*store.Step, error) {
	a, err := v.request(ctx, fetch.Request{URL: v.rules.Root.At(extract.TDMRepPath), Accept: acceptAny, Limit: limitOnSuccess(robots.MaxBytes)})
	step := &store.Step{}
	switch {
	case errors.Is(err, fetch.ErrExcluded):
	case err != nil:
		return nil, err
	case a.failed():
		// The whole site is backing off, and the file is asked for again afterwards.
		if step.Fetch = &a.log; v.state.Failures < 2 {
			return step, nil
		}
	default:
		step.Fetch, a.log.Outcome, v.rules.TDMRep = &a.log, store.Rules, nil
		if a.decode() == nil {
			v.rules.TDMRep = a.Body
		}
	}
	v.rules.TDMRepReadAt = v.store.Now()
	step.Origins = []store.Origin{v.rules.Origin}
	return step, nil
}
