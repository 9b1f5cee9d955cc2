package crawl

import (
	"github.com/doorstep-bot/doorstep/internal/crawler/visit"
	"github.com/doorstep-bot/doorstep/store/frontier"
)

// A visit that has had little more than silence for a while costs only a socket. This many need no worker.
const (
	maxStalled      = 512
	stalledMaxBytes = 64 << 10
)

// workerPool is which of two sets of workers a visit has.
type workerPool int

const (
	anySite workerPool = iota
	// promptSite is open only while requests are slow, so that sites which answer
	// need not queue behind those that do not.
	promptSite
)

// workload is the visits under way.
type workload map[*visit.Visit]workerPool

// room returns how many more visits each pool can take.
func (w workload) room(workers int) (forAny, forPrompt int) {
	var busy [2]int
	stalled, anyIsSlow := 0, false
	for v, pool := range w {
		took, received := v.Progress()
		isSlow := took > frontier.PromptAnswer
		anyIsSlow = anyIsSlow || isSlow
		if isSlow && received <= stalledMaxBytes {
			stalled++
		} else {
			busy[pool]++
		}
	}
	forAny = workers - busy[anySite] - max(0, stalled-maxStalled)
	if anyIsSlow {
		forPrompt = min(workers-busy[promptSite], 2*workers+maxStalled-len(w)-max(0, forAny))
	}
	return forAny, forPrompt
}
