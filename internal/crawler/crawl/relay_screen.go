package crawl

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/fetch"
	"github.com/doorstep-bot/doorstep/internal/domain/robots"
	"github.com/doorstep-bot/doorstep/store"
)

// need is what a guest that is not refused needs next.
type need int

const (
	needsRules   need = iota // a reading of robots.txt
	needsCopy                // of robots.txt
	needsRequest             // its own
)

// screen returns as its error whatever refuses a guest, apart from the site's pace.
func (v *visit) screen(ctx context.Context, g *guest) (need, error) {
	if err := v.checkStop(ctx, g); err != nil {
		return 0, err
	}
	return v.screenByRules(ctx, g)
}

// screenAtTurn is screen that leaves the exclusions to the gate, if that comes next.
func (v *visit) screenAtTurn(ctx context.Context, g *guest) (need, error) {
	wanted, refusal := v.screenByRules(ctx, g)
	if refusal == nil && wanted == needsRequest {
		return wanted, nil
	}
	return wanted, cmp.Or(v.checkStop(ctx, g), refusal)
}

func (v *visit) checkStop(ctx context.Context, g *guest) error {
	isExcluded, err := g.sender.exclusions.Excluded(ctx, g.url)
	if err != nil {
		return err
	}
	if isExcluded {
		return fetch.ErrExcluded
	}
	return v.mayFetch(ctx)
}

func (v *visit) screenByRules(ctx context.Context, g *guest) (need, error) {
	if err := v.become(ctx, g.sender); err != nil {
		return 0, err
	}
	if err := v.loadRules(ctx, g.url); err != nil {
		return 0, err
	}
	isFresh := v.rulesAreFreshFor(g)
	isWorthWaiting := isTrouble(v.rules.Status) && !v.rules.RetryAt.After(g.deadline())
	switch {
	case !isFresh && v.rules.RetryAt.After(v.store.Now()) && !isWorthWaiting:
		return 0, v.unreadableRefusal(v.rules.Origin)
	case !isFresh:
		return needsRules, nil
	case g.asksForRobots():
		return needsCopy, nil
	}
	if verdict := v.checkRules(g.url); !verdict.Allowed {
		return 0, &RobotsRefusal{why: fmt.Sprintf("robots.txt does not allow this to %s: %q", g.sender.name, verdict.Line.Text)}
	}
	return needsRequest, nil
}

// rulesAreFreshFor lets a reading outlive its TTL only as the site's last request,
// and for a guest that has waited for it or was sent away to wait.
func (v *visit) rulesAreFreshFor(g *guest) bool {
	crawl, readAt := v.Policy.Crawl, v.rules.ReadAt
	isLastRequest := !v.state.LastDone.Truncate(time.Millisecond).After(readAt)
	isAwaited := !g.arrived.After(readAt.Add(crawl.RobotsTTL.Std() + 2*v.gap()))
	return !readAt.IsZero() && crawl.RobotsFresh(v.store.Now().Sub(readAt), !isLastRequest || !isAwaited)
}

// unreadableRefusal tells a site in trouble, which is worth asking again, from one that withholds its rules.
func (v *visit) unreadableRefusal(origin store.Origin) error {
	rest := v.rest(v.store.Now())
	rest.Extend(origin.RetryAt, store.WaitBackoff)
	why := "robots.txt could not be fetched"
	if origin.Status != 0 {
		why = fmt.Sprintf("robots.txt could not be read (it answered %d)", origin.Status)
	}
	if isTrouble(origin.Status) {
		return &PaceRefusal{Rest: rest, why: why}
	}
	return &RobotsRefusal{Until: rest.Until, why: why + ", so nothing is allowed"}
}

// robotsCopy answers for the site from the rules that are held.
func (v *visit) robotsCopy() delivery {
	file := v.rules.Robots[:min(len(v.rules.Robots), robots.MaxBytes)]
	header := http.Header{
		"Content-Type":   {"text/plain; charset=utf-8"},
		"Content-Length": {strconv.Itoa(len(file))},
		"Age":            {strconv.Itoa(int(v.store.Now().Sub(v.rules.ReadAt).Seconds()))},
	}
	body := io.NopCloser(bytes.NewReader(file))
	return delivery{response: &http.Response{StatusCode: v.rules.Status, Header: header, ContentLength: int64(len(file)), Body: body}}
}
