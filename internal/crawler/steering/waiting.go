package steering

import (
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/reports"
)

// Waiting says why a site is or is not being crawled: the first reason that applies, the most lasting first.
func Waiting(now time.Time, p policy.Policy, r *reports.SiteReport, paused bool) phrase.Phrase {
	pause := pauseAt(now, r, paused)
	resting := r.Rest.Until.After(now) && !r.Leased
	switch {
	case !r.ExcludedSince.IsZero():
		return until("why_excluded", r.ExcludedSince)
	case pause.ID != "":
		return pause
	case !p.Crawl.InScope(r.Seeded):
		return phrase.New("why_scope")
	case r.NextWork.IsZero():
		return phrase.New("why_nothing")
	case r.NextWork.After(now) && r.BackoffUntil.After(now) && !r.NextWork.After(r.BackoffUntil):
		return until("why_backoff", r.BackoffUntil)
	case r.NextWork.After(now) && r.Trouble.Cause != "":
		return until("why_retry", r.NextWork)
	case r.NextWork.After(now):
		return until("why_revisit", r.NextWork)
	case !r.Owner.QuietUntil(now).IsZero():
		return until("why_quiet", r.Owner.QuietUntil(now))
	case resting && r.Rest.Until.Equal(r.FileRetryAt) && r.Trouble.File == frontier.ForTDMRep:
		return until("why_tdmrep", r.Rest.Until)
	case resting && r.Rest.Until.Equal(r.FileRetryAt):
		return until("why_file", r.Rest.Until)
	case resting && r.Rest.Reason == frontier.WaitBackoff:
		return until("why_backoff", r.Rest.Until)
	case resting && r.Rest.Reason == frontier.WaitCap:
		return until("why_cap", r.Rest.Until)
	case resting && r.Rest.Reason == frontier.WaitRules:
		return phrase.New("why_elsewhere")
	case resting && r.Rest.Reason == frontier.WaitUnreachableBot:
		return phrase.New("why_unconfigured")
	case r.NoWorker:
		return phrase.New("why_no_worker")
	case resting && r.Rest.Until.Sub(now) > time.Minute:
		return until("why_pace", r.Rest.Until)
	}
	return phrase.New("why_crawling")
}

// WaitingAtProxy is for the bots that a proxy inspects. It says nothing of a queue, since they keep their own.
func WaitingAtProxy(now time.Time, r *reports.SiteReport, paused bool) phrase.Phrase {
	pause := pauseAt(now, r, paused)
	switch {
	case pause.ID != "":
		return pause
	case !r.Owner.QuietUntil(now).IsZero():
		return until("why_quiet", r.Owner.QuietUntil(now))
	case r.CappedUntil.After(now) && r.CappedUntil.After(r.BackoffUntil):
		return until("why_cap", r.CappedUntil)
	case r.BackoffUntil.After(now) && r.Trouble.Cause == frontier.Cause(proof.RecordUnknown):
		return causeOf(r.Trouble.Cause, 0)
	case r.BackoffUntil.After(now):
		return until("why_backoff", r.BackoffUntil)
	case r.LastDone.IsZero():
		return phrase.New("why_open")
	}
	return until("why_open_since", r.LastDone)
}

// pauseAt is empty unless the operator or the site's owner has paused crawling.
func pauseAt(now time.Time, r *reports.SiteReport, paused bool) phrase.Phrase {
	switch {
	case paused:
		return phrase.New("why_paused")
	case r.Owner.PausedUntil.After(now):
		return until("why_owner", r.Owner.PausedUntil)
	}
	return phrase.Phrase{}
}

func until(id phrase.ID, at time.Time) phrase.Phrase { return phrase.New(id, moment(at)) }
