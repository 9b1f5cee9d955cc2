package steering

import (
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/phrase"
	"github.com/doorstep-bot/doorstep/internal/domain/proof"
	"github.com/doorstep-bot/doorstep/store/frontier"
	"github.com/doorstep-bot/doorstep/store/reports"
)

func TestASiteThatTheProxyNeverAskedIsNotBlamedForErrors(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	for cause, want := range map[proof.Cause]phrase.ID{proof.RecordUnknown: "cause_record_unknown", proof.TimedOut: "why_backoff"} {
		var report reports.SiteReport
		report.BackoffUntil, report.Trouble.Cause = now.Add(time.Minute), frontier.Cause(cause)
		if got := WaitingAtProxy(now, &report, false).ID; got != want {
			t.Errorf("after %s it says %s, want %s", cause, got, want)
		}
	}
}
