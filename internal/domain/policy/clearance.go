package policy

import (
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/dates"
	"github.com/doorstep-bot/doorstep/internal/domain/reservation"
	"github.com/doorstep-bot/doorstep/internal/domain/site"
)

// Obstacle is why a crawler that asks must not send a request.
type Obstacle string

// The obstacles.
const (
	NoObstacle Obstacle = ""
	Excluded   Obstacle = "excluded"
	Paused     Obstacle = "paused"
	Reserved   Obstacle = "reserved"
)

// Clearance is what a crawler that keeps its own pace is told just before a request.
type Clearance struct {
	Obstacle Obstacle
	// Delay is the least time between two requests to the site.
	Delay time.Duration
	// Until is the end of a pause of this one site, or of its next look-up. It is zero while all crawling is paused.
	Until time.Time
	// Signal is how the site has reserved the URL.
	Signal reservation.Signal
	// IsPending says that the site's record or one of its files is about to be read, and IsUnread that one could not be.
	IsPending, IsUnread bool
}

// Reserve adds what the site's files say, which may be nothing, to a clearance without an obstacle.
func (c *Clearance) Reserve(signal reservation.Signal) {
	if signal != "" {
		c.Obstacle, c.Signal = Reserved, signal
	}
}

// AwaitRecord pauses a site whose opt-out record is not known. Once DNS keeps failing, waiting for it is of no use.
func (c *Clearance) AwaitRecord(until time.Time, keepsFailing bool) {
	if c.Obstacle == NoObstacle {
		c.Obstacle, c.Until = Paused, until
		c.IsPending, c.IsUnread = !keepsFailing, keepsFailing
	}
}

// Wishes are what staff and the owner have set for one site.
type Wishes struct {
	Staff Limits
	Owner OwnerSettings
}

// Situation is what a Clearance follows from.
type Situation struct {
	Site site.Site
	Wishes
	IsExcluded  bool
	AllIsPaused bool
	Now         time.Time
}

// Clear leaves out the general pace, which is the built-in crawler's: only what was asked for this site counts.
func (c Crawl) Clear(s Situation) Clearance {
	configured := Crawl{Sites: c.Sites}.LimitsFor(s.Site)
	clearance := Clearance{Delay: configured.And(s.Staff).And(s.Owner.Limits).evenDelay()}
	reopens := s.Owner.nextOpen(s.Now)
	switch {
	case s.IsExcluded:
		clearance.Obstacle = Excluded
	case s.AllIsPaused:
		clearance.Obstacle = Paused
	case reopens.After(s.Now):
		clearance.Obstacle, clearance.Until = Paused, reopens
	}
	return clearance
}

// evenDelay keeps to the daily cap without counting, by spreading it over the day.
func (l Limits) evenDelay() time.Duration {
	if l.DailyCap == 0 {
		return l.Delay
	}
	share := Day / time.Duration(l.DailyCap)
	roundedUp := (share + time.Millisecond - 1).Truncate(time.Millisecond)
	return max(l.Delay, roundedUp)
}

// nextOpen returns the first time from now on that is neither in the owner's pause nor in the quiet hours.
func (w OwnerSettings) nextOpen(now time.Time) time.Time {
	afterPause := dates.Latest(now, w.PausedUntil)
	return dates.Latest(afterPause, w.QuietUntil(afterPause))
}
