package crawl

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/store"
)

func workerName() string {
	host, _ := os.Hostname() // only a label
	return fmt.Sprintf("%s:%d", host, os.Getpid())
}

// dispatcher hands ready sites to visits.
type dispatcher struct {
	*Crawler
	horizon  time.Time
	name     string
	active   workload
	finished chan *visit
	// isCaughtUp is true once the queue reflects the limits of this crawler's policy.
	isCaughtUp bool

	state                 store.WorkerState
	checkedAt, reportedAt time.Time
	reported              int
}

func (d *dispatcher) loop(ctx context.Context) error {
	once, lastAnswer, away := d.horizon != endOfTime, time.Now(), false
	for ctx.Err() == nil {
		// Steps that waited for the store get to commit before their sites are taken
		// over, or the back-offs in them would be lost.
		if away && d.store.Ping(ctx) == nil {
			_ = sleep(ctx, 3*commitRetryInterval) // the next call sees ctx
		}
		away = false
		wait, err := d.dispatch(ctx)
		if err == nil && once && len(d.active) == 0 {
			var unfinished bool
			if unfinished, err = d.store.Unfinished(ctx, d.horizon); err == nil && !unfinished {
				return nil
			}
		}
		switch {
		case err == nil:
			lastAnswer = time.Now()
		case once && (errors.Is(err, store.ErrPaused) || errors.Is(err, store.ErrSuperseded) || time.Since(lastAnswer) > oncePatience):
			return err
		default:
			d.notices.Warn(ctx, "nothing is being fetched", err)
			wait, away = pollInterval, !errors.Is(err, store.ErrPaused) && !errors.Is(err, store.ErrSuperseded)
		}
		d.await(ctx, wait)
	}
	return ctx.Err()
}

func (d *dispatcher) await(ctx context.Context, wait time.Duration) {
	select {
	case v := <-d.finished:
		delete(d.active, v)
	case <-time.After(wait):
	case <-ctx.Done():
	}
	for len(d.finished) > 0 {
		delete(d.active, <-d.finished)
	}
}

// dispatch starts what visits it can and says how long to wait for more.
func (d *dispatcher) dispatch(ctx context.Context) (time.Duration, error) {
	if err := d.obeyControl(ctx); err != nil {
		return pollInterval, err
	}
	if !d.isCaughtUp {
		if err := d.store.ApplyRaisedLimits(ctx); err != nil {
			return pollInterval, err
		}
		d.isCaughtUp = true
	}
	forAny, forPrompt := d.active.room(d.Policy.Crawl.Workers)
	switch {
	case forAny > 0:
		return d.start(ctx, anySite, forAny)
	case forPrompt > 0:
		return d.start(ctx, promptSite, forPrompt)
	}
	return pollInterval, nil
}

func (d *dispatcher) start(ctx context.Context, in lane, most int) (time.Duration, error) {
	asked, claimSites := time.Now(), d.store.ClaimSites
	if in == promptSite {
		claimSites = d.store.ClaimPromptSites
	}
	claims, next, err := claimSites(ctx, most, d.horizon)
	for _, claim := range claims {
		v := d.newVisit(claim, d.horizon)
		d.active[v] = in
		go func() {
			defer func() { d.finished <- v }()
			v.stay(ctx, asked, v.work)
		}()
	}
	switch wait := next.Sub(d.store.Now()); {
	case len(claims) > 0:
		return 0, err
	case next.IsZero():
		return pollInterval, err
	default:
		return min(max(wait, 5*time.Millisecond), pollInterval), err
	}
}

// obeyControl saves claiming sites in vain; the gate asks again for every request.
func (d *dispatcher) obeyControl(ctx context.Context) error {
	if d.state == store.Working && time.Since(d.checkedAt) < pollInterval {
		return nil
	}
	control, err := d.store.Control(ctx)
	if err != nil {
		return err
	}
	state := store.Working
	switch {
	case control.PolicyDigest != d.digest:
		state, err = store.Superseded, d.superseded(ctx)
	case control.Paused:
		state, err = store.Paused, store.ErrPaused
	}
	if state != d.state || time.Since(d.reportedAt) > store.HeartbeatInterval {
		d.report(ctx, state)
	}
	d.state, d.checkedAt = state, time.Now()
	return err
}

func (d *dispatcher) superseded(ctx context.Context) error {
	published, err := d.store.Published(ctx)
	if err != nil {
		return err
	}
	return fmt.Errorf("%w, which differs in %s; restart this worker with it", store.ErrSuperseded, strings.Join(published.Differences(d.Policy), ", "))
}

func (d *dispatcher) report(ctx context.Context, state store.WorkerState) {
	requests := d.Stats.Snapshot().Requests
	if err := d.store.Heartbeat(ctx, d.name, state, requests-d.reported); err == nil {
		d.reported = requests
	}
	d.reportedAt = time.Now()
}
