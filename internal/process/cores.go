package process

import (
	"os"
	"runtime"
)

// count is read before AddThreads changes it. It heeds a container's limit, which NumCPU does not.
var count = runtime.GOMAXPROCS(0)

// Cores is how many cores the process may use.
func Cores() int { return count }

// HalfTheCores is the share of one kind of work that outsiders can ask for.
func HalfTheCores() int { return max(1, count/2) }

// AddThreads makes up for the goroutines that search and index. Go lets each run
// for 10 ms before the next; the operating system lets a thread that wakes go first.
func AddThreads() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(count + 2)
	}
}
