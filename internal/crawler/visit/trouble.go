package visit

import "github.com/doorstep-bot/doorstep/store/frontier"

// NoteTrouble marks the site as failing, from the first of its troubles in a row.
func (v *Visit) NoteTrouble(cause frontier.Cause, status int) {
	trouble := &v.State.Trouble
	if trouble.Cause == "" {
		trouble.Since = v.store.Now()
	}
	trouble.Cause, trouble.Status, trouble.File = cause, status, ""
}

func (v *Visit) noteUnreadRules(origin frontier.Origin, a Answer, file frontier.Purpose) {
	if origin.Root.Site != v.Site {
		return // the reading was redirected here from another site
	}
	cause := frontier.CauseUnusable
	if a.NetworkError != nil || a.Response != nil && a.Cause(nil) != "" {
		cause = a.Cause(nil)
	}
	v.NoteTrouble(cause, a.Log.Status)
	v.State.Trouble.File = file
}

func (v *Visit) noteReadRules(file frontier.Purpose) {
	if v.State.Trouble.File == file {
		v.State.Trouble = frontier.Trouble{}
	}
}
