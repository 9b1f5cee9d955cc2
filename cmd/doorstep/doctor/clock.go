package doctor

import (
	"fmt"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/store"
)

const checkTheClock = "check the clock of this machine, or of the PostgreSQL server"

func (e *examination) checkClock(st *store.Store) {
	kinds, err := st.AheadOfClock(e.ctx)
	if err != nil {
		e.problem(fmt.Sprint("the store's times cannot be checked: ", err), checkTheClock)
		return
	}
	now := st.Now()
	if len(kinds) > 0 {
		e.problem(fmt.Sprintf("the clock says %s, and the store has times from the future: %s", now.Format(time.RFC3339), strings.Join(kinds, "; ")),
			checkTheClock+`. If it is right now, "doorstep serve" or "doorstep crawl" brings them back as it starts`)
		return
	}
	latest, _ := st.Logbook.LatestEntry(e.ctx) // the store has just answered
	warnIf(latest.After(now.Add(time.Minute)), "the audit log has times from the future, up to "+latest.Format(time.RFC3339),
		checkTheClock+". If it is right now, nothing waits for them; records keep the dates that they were given")
}
