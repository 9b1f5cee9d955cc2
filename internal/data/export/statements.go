package export

import (
	"context"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/dates"
	"github.com/doorstep-bot/doorstep/internal/domain/exclusion"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
	"github.com/doorstep-bot/doorstep/internal/domain/statement"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/reports"
)

// OptOutReceipt signs what anyone may know of an opt-out, and nothing that the asker typed.
// It returns store.ErrNotFound if there is none.
func OptOutReceipt(ctx context.Context, st *store.Store, issuer policy.Policy, asked site.Rule) ([]byte, error) {
	now := st.Now() // before the reading, so that the opt-out was still there at this time
	rule, holding, err := st.Exclusions.OptOutAround(ctx, asked)
	if err != nil {
		return nil, err
	}
	refusals, records := holding.RefusedUses(), holding.From(exclusion.FromDNS)
	text := statement.Begin(statement.OptOut, issuer, dates.Latest(append(refusals[:], now)...))
	text.Field("site", string(rule.Site))
	text.Field("section", rule.Path)
	if rule.Readable() != rule.Target() {
		text.Field("also written", rule.Readable())
	}
	for _, refusal := range describeRefusals(refusals) {
		text.Field(statement.Refused, refusal)
	}
	for _, refusal := range describeRefusals(records.RefusedUses()) {
		text.Field(statement.RefusedInDNS, refusal)
	}
	text.Field("applies to", strings.Join(issuer.StoppedBy(refusals.Uses()), ", "))
	text.Line("")
	text.Line("When this was issued, the operator held this refusal.")
	if records.Excluded() {
		text.Line("The site itself had said so, with an opt-out record in DNS.")
	}
	text.Line("Check it at " + issuer.Server.PublicURL + "/receipt/check")
	text.Line("To check it without the operator, keep a copy of " + issuer.Server.PublicURL + "/receipt-keys")
	return st.Keys.Sign(ctx, text)
}

// describeRefusals gives a line to the uses of each time.
func describeRefusals(refusals exclusion.RefusedUses) (lines []string) {
	uses := map[time.Time][]usage.Use{}
	for i, since := range refusals {
		uses[since] = append(uses[since], usage.Uses[i])
	}
	for i, since := range refusals {
		if isFirst := uses[since][0] == usage.Uses[i]; isFirst && !since.IsZero() {
			lines = append(lines, usage.SetOf(uses[since]...).InWords()+", since "+statement.Time(since))
		}
	}
	return lines
}

// TimelineWriter spells a site's history in one format.
type TimelineWriter func(io.Writer, []reports.TimelineEntry) error

// SignedHistory signs a site's whole timeline.
func SignedHistory(ctx context.Context, st *store.Store, issuer policy.Policy, name site.Site, write TimelineWriter) ([]byte, error) {
	text := statement.Begin(statement.History, issuer, st.Now())
	entries, err := st.Reports.Timeline(ctx, name, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	var events strings.Builder
	if err := write(&events, entries); err != nil {
		return nil, err
	}
	text.Field("site", string(name))
	text.Field("events", strconv.Itoa(len(entries)))
	if len(entries) > 0 {
		text.Line("")
	}
	for line := range strings.Lines(events.String()) {
		text.Line(strings.TrimRight(line, " \n")) // mail drops spaces at the end of a line
	}
	return st.Keys.Sign(ctx, text)
}
