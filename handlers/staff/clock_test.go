package staff

import (
	"testing"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/testbed"
	"github.com/doorstep-bot/doorstep/store/accounts"
)

func TestAClockThatWasAheadNeitherLengthensASessionNorLocksCodesOut(t *testing.T) {
	r := newRig(t)
	r.Clock.Advance(365 * policy.Day)
	r.Headers = []string{r.signedIn("reviewer", accounts.Reviewer)}
	key, _ := r.turnOnCodes()
	r.Clock.Advance(-365 * policy.Day)
	r.Want(r.Get("/staff/"), 303)
	r.Headers = nil
	r.Want(r.enterCode(r.codeFor(key)), 403)
	testbed.Must(t, r.Store.FollowClock(t.Context()))
	r.Want(r.enterCode(r.codeFor(key)), 303)
}
