package lookout

import "sync"

// No more look-ups are begun for /check while this many wait in their lane.
const mostWaiting = 50_000

// lane runs tasks in order, a few at once. It has no goroutine while it is empty.
type lane struct {
	width int

	mu      sync.Mutex
	waiting []func()
	running int
}

func (l *lane) add(task func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = append(l.waiting, task)
	if l.running < l.width {
		l.running++
		go l.drain()
	}
}

func (l *lane) isFull() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.waiting) >= mostWaiting
}

func (l *lane) hasFreePlace() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.running < l.width
}

func (l *lane) drain() {
	for task := l.next(); task != nil; task = l.next() {
		task()
	}
}

// next returns nil to a goroutine that is to end.
func (l *lane) next() func() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) == 0 {
		l.running--
		l.waiting = nil
		return nil
	}
	task := l.waiting[0]
	l.waiting = l.waiting[1:]
	return task
}
