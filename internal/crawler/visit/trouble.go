package visit

import (
	"time"

	"github.com/doorstep-bot/doorstep/store"
)

// NoteTrouble marks the site as failing, from the first of its troubles in a row.
func (v *Visit) NoteTrouble(cause store.Cause, status int) {
	trouble := &v.State.Trouble
	if trouble.Cause == "" {
		trouble.Since = v.store.Now()
	}
	trouble.Cause, trouble.Status, trouble.File = cause, status, ""
}

func (v *Visit) noteUnreadRules(origin store.Origin, a Answer, file store.Purpose) {
	if origin.Root.Site != v.Site {
		return // the reading was redirected here from another site
	}
	cause := store.CauseUnusable
	if a.NetworkError != nil || a.Response != nil && a.Cause(nil) != "" {
		cause = a.Cause(nil)
	}
	v.NoteTrouble(cause, a.Log.Status)
	v.State.Trouble.File = file
}

func (v *Visit) noteReadRules(file store.Purpose) {
	if v.State.Trouble.File == file {
		v.State.Trouble = store.Trouble{}
	}
}

// awaitRetry leaves a site whose rules could not be read, which another site's worker may have found out.
func (v *Visit) awaitRetry(retryAt time.Time, file store.Purpose) *store.Step {
	if v.State.Trouble.Cause == "" {
		v.NoteTrouble(store.CauseUnusable, 0)
		v.State.Trouble.File = file
	}
	return v.Leave(store.Rest{Until: retryAt, Reason: store.WaitBackoff})
}
