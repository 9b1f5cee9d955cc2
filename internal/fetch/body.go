package fetch

import (
	"context"
	"errors"
	"io"
	"time"
)

// stopwatch runs only while the server is waited for, so that our own work
// between two reads neither times a site out nor makes it look slow.
type stopwatch struct {
	limit, spent time.Duration
	startedAt    time.Time
	alarm        *time.Timer
}

func startStopwatch(limit time.Duration, hangUp func()) *stopwatch {
	return &stopwatch{limit: limit, startedAt: time.Now(), alarm: time.AfterFunc(limit, hangUp)}
}

func (w *stopwatch) resume() {
	w.startedAt = time.Now()
	w.alarm.Reset(w.limit - w.spent)
}

func (w *stopwatch) stop() {
	w.alarm.Stop()
	w.spent += time.Since(w.startedAt)
}

// explain tells a timeout from any other hanging up.
func (w *stopwatch) explain(err error) error {
	if w.spent >= w.limit {
		return context.DeadlineExceeded
	}
	return err
}

// timedBody remembers how reading went, whatever its reader makes of that.
type timedBody struct {
	source   io.Reader
	watch    *stopwatch
	response *Response
	ended    bool
	err      error
}

func (b *timedBody) Read(into []byte) (int, error) {
	b.watch.resume()
	read, err := b.source.Read(into)
	b.watch.stop()
	b.response.Bytes += int64(read)
	switch {
	case errors.Is(err, io.EOF):
		b.ended = true
	case err != nil:
		b.err = err
	}
	return read, err
}
