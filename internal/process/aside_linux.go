package process

import (
	"runtime"
	"syscall"
)

// At this niceness a thread gets about a tenth of a core that another wants.
const niceness = 10

// Aside does work on a thread that gives way to all others, and waits for it.
func Aside(work func()) {
	panicked := make(chan any)
	go func() {
		defer func() { panicked <- recover() }()
		// The thread is never unlocked, so it ends here. Its priority could not be raised again.
		runtime.LockOSThread()
		// Go keeps the first thread even so, and tools show its priority as the process's.
		if thread := syscall.Gettid(); thread != syscall.Getpid() {
			_ = syscall.Setpriority(syscall.PRIO_PROCESS, thread, niceness) // if refused, the work only competes
		}
		work()
	}()
	if cause := <-panicked; cause != nil {
		panic(cause)
	}
}
