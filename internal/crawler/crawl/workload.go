package crawl

import (
	"io"
	"sync/atomic"
	"time"

	"github.com/doorstep-bot/doorstep/store"
)

// A visit that has had little more than silence for a while costs only a socket. This many need no worker.
const (
	maxStalled      = 512
	stalledMaxBytes = 64 << 10
)

// progress is how far a visit's request has come, for the dispatcher to see.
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

func (p *progress) isSlow() bool {
	began := p.began.Load()
	return began != nil && time.Since(*began) > store.PromptAnswer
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

// lane is which of two sets of workers a visit has.
type lane int

const (
	anySite lane = iota
	// promptSite is open only while requests are slow, so that sites which answer need not queue behind those that do not.
	promptSite
)

// workload is the visits under way.
type workload map[*visit]lane

// room returns how many more visits each lane can take.
func (w workload) room(workers int) (forAny, forPrompt int) {
	var busy [2]int
	stalled, anyIsSlow := 0, false
	for v, lane := range w {
		isSlow := v.progress.isSlow()
		anyIsSlow = anyIsSlow || isSlow
		if isSlow && v.progress.received.Load() <= stalledMaxBytes {
			stalled++
		} else {
			busy[lane]++
		}
	}
	forAny = workers - busy[anySite] - max(0, stalled-maxStalled)
	if anyIsSlow {
		forPrompt = min(workers-busy[promptSite], 2*workers+maxStalled-len(w)-max(0, forAny))
	}
	return forAny, forPrompt
}
