package sitefile

import (
	"slices"
	"time"

	"github.com/doorstep-bot/doorstep/internal/domain/dates"
	"github.com/doorstep-bot/doorstep/internal/domain/policy"
	"github.com/doorstep-bot/doorstep/internal/domain/reservation"
)

// Life is how long a reading of any file but robots.txt lasts. It is longer than one of
// robots.txt, so that on a very slow site the files do not take every turn between them.
const Life = 3 * policy.Day

// RobotsTxt names the file that every reader needs first.
var RobotsTxt = reservation.Wanted{Kind: reservation.Robots}

// ReaderOf returns a bot as the sites' files see it.
func ReaderOf(bot policy.Bot) reservation.Reader {
	return reservation.Reader{Names: bot.Names(), Uses: bot.UseSet()}
}

// Freshness holds the times after which a file must have been tried to be fresh. With the zero value none is old.
type Freshness struct {
	Robots, Others time.Time
	// Now, if set, lets a licence's own max-age end its reading sooner.
	Now time.Time
}

// FreshAt lets a reading of robots.txt last as long as the caller says, and the others for Life.
func FreshAt(now time.Time, robotsLife time.Duration) Freshness {
	return Freshness{Robots: now.Add(-robotsLife), Others: now.Add(-Life), Now: now}
}

// Holds is false of a file that is missing or old, or whose last reading failed.
func (fresh Freshness) Holds(file File) bool {
	since := fresh.Others
	if file.Kind == reservation.Robots {
		since = fresh.Robots
	}
	return file.Failures == 0 && file.TriedAt.After(since)
}

// isPastMaxAge is true of a licence that asks to be read again sooner than other files, once that time has come.
func (fresh Freshness) isPastMaxAge(file File, parsed *reservation.Files) bool {
	ownLife := parsed.Life(file.Name(), Life)
	return ownLife < Life && !fresh.Now.IsZero() && fresh.Now.Sub(file.TriedAt) >= ownLife
}

// Standing says how far the files that one reader needs have been read.
type Standing struct {
	// Tried says that no first reading is still to come. While robots.txt fails, no other can be made.
	Tried bool
	// Read says that a copy of each is held. It is false where robots.txt disallows one that was never read.
	Read bool
	// Withheld says that one has failed or is barred, and was never read, which is no consent.
	Withheld bool
	// Barred are those that were never read because robots.txt disallows them. A licence is not among them, since it refuses by itself.
	Barred []File
	// Oldest is the last reading of the copy that has gone longest without one.
	Oldest time.Time
	// Due are those to read next, robots.txt first. It is empty if all are fresh. One that failed may have to wait for its RetryAt.
	Due []File
}

// Standing is given what Parse has returned, since its callers keep that.
func (h Held) Standing(parsed *reservation.Files, r reservation.Reader, fresh Freshness) Standing {
	standing := Standing{Tried: true, Read: true}
	robotsFails := h.File(RobotsTxt).Failures > 0
	needs := parsed.Needs(r)
	for _, name := range needs {
		file := h.File(name)
		standing.Read = standing.Read && file.IsRead()
		standing.Oldest = dates.Earliest(standing.Oldest, file.ReadAt)
		// An earlier failure is still to be cleared.
		isOutOfReach := file.Failures == 0 && h.isOutOfReach(parsed, r, name)
		wasBarred := file.Failures == 0 && file.IsTried()
		if (isOutOfReach || wasBarred) && !file.IsRead() && name.Kind != reservation.Licence {
			standing.Withheld, standing.Barred = true, append(standing.Barred, file)
		}
		if isOutOfReach {
			continue
		}
		hasFailed := file.Failures > 0 || robotsFails && !file.IsTried()
		standing.Tried = standing.Tried && (file.IsTried() || hasFailed)
		standing.Withheld = standing.Withheld || hasFailed && !file.IsRead()
		if !fresh.Holds(file) || fresh.isPastMaxAge(file, parsed) {
			standing.Due = append(standing.Due, file)
		}
	}
	for _, file := range h.Files {
		isNamedByPage := file.Kind == reservation.Licence && !slices.Contains(needs, file.Name())
		if isNamedByPage && !file.IsTried() && r.Mines() {
			standing.Due = append(standing.Due, file)
		}
	}
	return standing
}

// isOutOfReach is true of a file that has no web address, or that the origin's own robots.txt disallows.
func (h Held) isOutOfReach(parsed *reservation.Files, r reservation.Reader, name reservation.Wanted) bool {
	if name == RobotsTxt {
		return false
	}
	address, err := name.At(h.Root)
	if err != nil {
		return true
	}
	if len(r.Names) == 0 || address.Origin() != h.Root.Origin() {
		return false
	}
	return !parsed.Robots().Check(r.Names, address.Target).Allowed
}

// Failing returns the first file whose failure puts off a reader's pages, and whether there is one.
func (s Standing) Failing() (file File, found bool) {
	first := slices.IndexFunc(s.Due, func(file File) bool { return file.Failures > 0 })
	if first < 0 {
		return File{}, false
	}
	return s.Due[first], true
}

// Ready returns the files that are due for any of the readers, and need not wait for a retry.
func (h Held) Ready(readers []reservation.Reader, fresh Freshness, now time.Time) (ready []reservation.Wanted) {
	if h.File(RobotsTxt).RetryAt.After(now) {
		return nil
	}
	parsed := h.Parse()
	for _, r := range readers {
		for _, file := range h.Standing(parsed, r, fresh).Due {
			if !file.RetryAt.After(now) && !slices.Contains(ready, file.Name()) {
				ready = append(ready, file.Name())
			}
		}
	}
	return ready
}

// PagesMayName is how many of an origin's licences may be in use before its pages can add no other.
const PagesMayName = 8

// Admit returns the licences, among those that a page has named, that are to be read now.
func (h Held) Admit(named []reservation.Wanted, now time.Time) (admitted []reservation.Wanted) {
	fresh := FreshAt(now, 0)
	inUse := 0
	for _, file := range h.Files {
		if file.Kind == reservation.Licence && (!file.IsTried() || file.TriedAt.After(fresh.Others)) {
			inUse++
		}
	}
	for _, name := range named {
		file := h.File(name)
		_, err := name.At(h.Root)
		isSettled := fresh.Holds(file) || file.RetryAt.After(now)
		// No max-age is less than a day, so most pages need no parsing.
		if fresh.Holds(file) && now.Sub(file.TriedAt) >= policy.Day {
			isSettled = !fresh.isPastMaxAge(file, reservation.Parse([]reservation.Copy{file.Copy}))
		}
		hasPlace := file.IsTried() || inUse+len(admitted) < PagesMayName
		if err == nil && !isSettled && hasPlace {
			admitted = append(admitted, name)
		}
	}
	return admitted
}
