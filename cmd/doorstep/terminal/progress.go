package terminal

import (
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
)

// BytesDone shows how much of some work is done until stop is called: as a bar on a terminal,
// and elsewhere as a line now and then, since such work is often left to a scheduler.
func BytesDone(what string, total int64) (advance func(bytes int64), stop func()) {
	if isInteractive() && total > 0 {
		bar := newBar(what, total, progressbar.OptionShowBytes(true))
		// It is only a display.
		return func(bytes int64) { _ = bar.Add64(bytes) }, func() { _ = bar.Clear() }
	}
	var done atomic.Int64
	stopped := make(chan struct{})
	go func() {
		for wait := 2 * time.Second; ; wait = min(2*wait, time.Minute) {
			select {
			case <-stopped:
				return
			case <-time.After(wait):
				fmt.Fprintf(os.Stderr, "%s: %d%%, %d of %d MB\n", what, 100*done.Load()/max(total, 1), done.Load()/1e6, total/1e6)
			}
		}
	}()
	return func(bytes int64) { done.Add(bytes) }, func() { close(stopped) }
}
