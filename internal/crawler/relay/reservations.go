package relay

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/visit"
	"github.com/doorstep-bot/doorstep/internal/domain/reservation"
	"github.com/doorstep-bot/doorstep/internal/domain/sitefile"
	"github.com/doorstep-bot/doorstep/store"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

// checkReservations settles a request that the site's files refuse, or that has waited in vain for one of them.
func (r *Relay) checkReservations(view *visit.View, req *proxiedRequest) (reading, *result) {
	verdict := view.CheckForwarded(req.url, req.saidEarlier())
	// Any other file may have been withdrawn, or may still be missing.
	isFinal := verdict.File == sitefile.RobotsTxt && verdict.Unread == reservation.Wanted{}
	due := view.DueFiles(time.Time{})
	switch {
	case isFinal, len(due) == 0 && verdict.Reserved():
		return noReading, &result{err: reservedError(req, verdict)}
	case len(due) == 0:
		return noReading, nil
	case due[0].RetryAt.After(req.deadline()):
		return noReading, &result{err: r.unreadableFileError(view, due[0])}
	}
	return otherFile, nil
}

func reservedError(req *proxiedRequest, verdict reservation.Verdict) error {
	why := fmt.Sprintf("the site has reserved this against %s (%s)", req.bot.Name, verdict.Signal)
	if verdict.Line.Text != "" {
		why += fmt.Sprintf(": %.500q", verdict.Line.Text)
	}
	if verdict.Unread != (reservation.Wanted{}) {
		why += "; no valid copy of that licence is held"
	}
	return &RulesError{reason: frontier.DeniedReserved, why: why}
}

// unreadableFileError tells a site in trouble, which is worth asking again, from a file that is withheld or damaged.
func (r *Relay) unreadableFileError(view *visit.View, file sitefile.File) error {
	rest := view.Rest(r.store.Now())
	isInTrouble := rest.Reason == frontier.WaitBackoff
	rest.Extend(file.RetryAt, frontier.WaitBackoff)
	why := cmp.Or(file.URL, string(file.Kind)) + " could not be read"
	if isInTrouble {
		return &PaceError{Rest: rest, why: why}
	}
	return &RulesError{Until: rest.Until, reason: frontier.DeniedReserved, why: why + ", which is no consent"}
}

// judge notes whether an answer is reserved, before any of it is passed on. It returns the whole body, still unread.
func (e *exchange) judge(ctx context.Context, a *visit.Answer, body io.Reader) (io.Reader, error) {
	v := e.parent.visit
	said, start, err := v.ReadReservations(ctx, a, body)
	if err != nil {
		return nil, err
	}
	e.said = said
	e.verdict, err = v.JudgeForwarded(ctx, e.req.url, said)
	return io.MultiReader(bytes.NewReader(start), body), err
}

// isRedirect is true of an answer whose head is passed on even if it is reserved, since the URL that it names may be free.
func isRedirect(a *visit.Answer) bool {
	return a.Status/100 == 3 && a.Status != http.StatusNotModified && a.Header.Get("Location") != ""
}

func (e *exchange) isWithheld() bool { return e.verdict.Reserved() && e.head == nil }

// meetLicences has those read that the answer names. It reports whether the request is to wait for one, and be sent again.
func (e *exchange) meetLicences(ctx context.Context, step *store.Step) bool {
	v := e.parent.visit
	if !v.Reader().Mines() {
		return false
	}
	if v.LoadRules(ctx, e.req.url) != nil {
		return false // the next answer names them again
	}
	isAwaited := v.MeetLicences(step, e.req.url, e.said)
	isOnlyObjection := e.verdict.Unread != reservation.Wanted{}
	return isAwaited && isOnlyObjection && e.isWithheld() && e.req.mayRepeat()
}
