package store

import (
	"context"
	"time"
)

// A batch takes no more steps after batchTime, which bounds an opt-out's wait.
const batchTime = 15 * time.Millisecond

// batcher lets the steps that wait during one commit share the next.
type batcher struct {
	writer *sqliteWriter
	level  urgency
	steps  chan batchStep
	// unsynced takes committed steps to wait for the disk while the next batch is written.
	unsynced chan batchStep
}

type batchStep struct {
	work func(*conn) error
	done chan error
}

// The queues are buffered only so that taking a step need not wake its sender.
const queuedSteps = 256

func (w *sqliteWriter) startBatcher(level urgency) *batcher {
	b := &batcher{writer: w, level: level, steps: make(chan batchStep, queuedSteps), unsynced: make(chan batchStep, queuedSteps)}
	w.helpers.Go(b.commitAll)
	w.helpers.Go(b.syncAll)
	return b
}

// submit returns once the step is on disk, or has failed.
func (b *batcher) submit(ctx context.Context, work func(*conn) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	step := batchStep{work: work, done: make(chan error, 1)}
	select {
	case b.steps <- step:
	case <-b.writer.closed:
	}
	select {
	case err := <-step.done:
		return err
	case <-b.writer.closed:
		return errClosed
	}
}

func (b *batcher) commitAll() {
	defer close(b.unsynced)
	for {
		select {
		case <-b.writer.closing:
			return
		case first := <-b.steps:
			b.commit(first)
		}
	}
}

func (b *batcher) commit(first batchStep) {
	batch := []batchStep{first}
	shared := b.writer.commitInTurn(context.Background(), b.level, func(c *conn) error {
		for started := time.Now(); ; {
			if err := c.do(batch[len(batch)-1].work); err != nil || time.Since(started) > batchTime || len(b.steps) == 0 {
				return err
			}
			batch = append(batch, <-b.steps)
		}
	})
	for _, step := range batch {
		err := shared
		if err != nil && len(batch) > 1 {
			// One step's fault must not fail the others.
			err = b.writer.commitInTurn(context.Background(), b.level, step.work)
		}
		if err == nil && !b.level.syncsInTurn() {
			b.unsynced <- step
		} else {
			step.done <- err
		}
	}
}

func (b *batcher) syncAll() {
	for first := range b.unsynced {
		waiting := []batchStep{first}
		for len(b.unsynced) > 0 {
			waiting = append(waiting, <-b.unsynced)
		}
		err := b.writer.log.Sync()
		for _, step := range waiting {
			step.done <- err
		}
	}
}
