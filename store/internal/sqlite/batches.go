package sqlite

import "github.com/doorstep-bot/doorstep/store/internal/db"

// batcher lets the requests that wait during one commit share the next.
type batcher struct {
	writer  *writer
	waiting chan queued
}

type queued struct {
	request
	done chan error
}

// The queue is buffered only so that taking a request need not wake its sender.
const queueLength = 256

func (w *writer) startBatcher() *batcher {
	b := &batcher{writer: w, waiting: make(chan queued, queueLength)}
	w.helpers.Go(b.commitAll)
	return b
}

// submit returns once the request is on disk, or is certain not to be written.
func (b *batcher) submit(r request) error {
	q := queued{request: r, done: make(chan error, 1)}
	select {
	case b.waiting <- q:
	case <-b.writer.closed:
	}
	select {
	case err := <-q.done:
		return err
	case <-b.writer.closed:
		return r.op.Wrap(errClosed)
	}
}

func (b *batcher) commitAll() {
	for {
		select {
		case <-b.writer.closing:
			return
		case first := <-b.waiting:
			b.commit(first)
		}
	}
}

// commit takes further requests only once it has the lock, so each one waits
// for another process until its own deadline and no longer.
func (b *batcher) commit(first queued) {
	batch, shared := []queued{first}, first.request
	shared.work = func(c *db.Conn) error {
		err := c.Do(first.work)
		for err == nil && len(b.waiting) > 0 && !c.TimeIsUp() {
			next := <-b.waiting
			if dropped := next.ctx.Err(); dropped != nil {
				next.done <- next.op.Wrap(dropped)
				continue
			}
			batch = append(batch, next)
			err = b.writer.newConn(next.op).Do(next.work)
		}
		return err
	}
	sharedErr := b.writer.commitInTurn(shared)
	for _, q := range batch {
		err := sharedErr
		if err != nil && len(batch) > 1 {
			// One request's fault must not fail the others.
			err = b.writer.commitInTurn(q.request)
		}
		q.done <- err
	}
}
