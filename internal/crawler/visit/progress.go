package visit

import (
	"io"
	"sync/atomic"
	"time"
)

type progress struct {
	// began is nil between requests.
	began    atomic.Pointer[time.Time]
	received atomic.Int64
}

func (p *progress) begin() {
	p.received.Store(0)
	p.began.Store(new(time.Now()))
}

func (p *progress) end() { p.began.Store(nil) }

// Progress tells how long the request under way has taken and how much of its body has come. Without one, both are 0.
func (v *Visit) Progress() (took time.Duration, received int64) {
	began := v.progress.began.Load()
	if began == nil {
		return 0, 0
	}
	return time.Since(*began), v.progress.received.Load()
}

type countedBody struct {
	io.Reader
	progress *progress
}

func (b countedBody) Read(into []byte) (int, error) {
	read, err := b.Reader.Read(into)
	b.progress.received.Add(int64(read))
	return read, err
}
