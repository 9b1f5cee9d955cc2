package web

import (
	"maps"
	"net/netip"
	"sync"
	"time"
)

const maxLimiterKeys = 100_000

// Limiter allows each key so much per window, counted from its first use. It
// lives in memory only.
type Limiter[Key comparable] struct {
	limit  int
	window time.Duration
	now    func() time.Time

	mu      sync.Mutex
	used    map[Key]spending
	sweptAt time.Time
}

type spending struct {
	since time.Time
	count int
}

// NewLimiter makes a limiter; a limit of 0 allows everything.
func NewLimiter[Key comparable](limit int, window time.Duration, now func() time.Time) *Limiter[Key] {
	return &Limiter[Key]{limit: limit, window: window, now: now, used: map[Key]spending{}}
}

// Take uses up an amount, or else returns how long to wait.
func (l *Limiter[Key]) Take(key Key, amount int) (wait time.Duration) {
	if l.limit == 0 {
		return 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.now()
	l.forget(now)
	used := l.used[key]
	if l.isOver(used, now) {
		used = spending{since: now}
	}
	if used.count+amount > l.limit {
		return used.since.Add(l.window).Sub(now)
	}
	used.count += amount
	l.used[key] = used
	return 0
}

// Refund returns what was taken for something that then did not happen.
func (l *Limiter[Key]) Refund(key Key, amount int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if used, found := l.used[key]; found {
		used.count = max(used.count-amount, 0)
		l.used[key] = used
	}
}

func (l *Limiter[Key]) isOver(used spending, now time.Time) bool {
	return now.Sub(used.since) >= l.window || now.Before(used.since)
}

func (l *Limiter[Key]) forget(now time.Time) {
	if now.Sub(l.sweptAt).Abs() > time.Minute {
		maps.DeleteFunc(l.used, func(_ Key, used spending) bool { return l.isOver(used, now) })
		l.sweptAt = now
	}
	// When full, forgetting someone is better than refusing every newcomer.
	for key := range l.used {
		if len(l.used) < maxLimiterKeys {
			break
		}
		delete(l.used, key)
	}
}

// Hourly makes a limit for each visitor.
func (f *Front) Hourly(limit int) *Limiter[netip.Prefix] {
	return NewLimiter[netip.Prefix](limit, time.Hour, f.Store.Now)
}
