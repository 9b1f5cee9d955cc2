package process

import "sync/atomic"

// Finish is the part of a piece's work that must wait for the pieces before it.
type Finish func() error

// OrderedQueue works on several pieces at once, and finishes them one by one in their order.
// It must be closed. Only one goroutine may add to it.
type OrderedQueue struct {
	pieces  chan chan Finish
	ended   chan struct{}
	failure atomic.Pointer[error]
}

// NewOrderedQueue returns a queue that holds about so many pieces.
func NewOrderedQueue(pieces int) *OrderedQueue {
	q := &OrderedQueue{pieces: make(chan chan Finish, pieces), ended: make(chan struct{})}
	go q.finishAll()
	return q
}

// Add waits for room, and starts the work. It returns the error of an earlier piece, after which none is finished.
func (q *OrderedQueue) Add(work func() Finish) error {
	if err := q.err(); err != nil {
		return err
	}
	piece := make(chan Finish, 1)
	q.pieces <- piece
	go func() { piece <- work() }()
	return nil
}

// Close waits for every piece.
func (q *OrderedQueue) Close() error {
	close(q.pieces)
	<-q.ended
	return q.err()
}

func (q *OrderedQueue) finishAll() {
	defer close(q.ended)
	for piece := range q.pieces {
		finish := <-piece
		if q.err() != nil {
			continue
		}
		if err := finish(); err != nil {
			q.failure.Store(&err)
		}
	}
}

func (q *OrderedQueue) err() error {
	if err := q.failure.Load(); err != nil {
		return *err
	}
	return nil
}
