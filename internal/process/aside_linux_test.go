package process_test

import (
	"syscall"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/process"
	"github.com/doorstep-bot/doorstep/internal/testbed"
)

// priority falls as niceness rises.
func priority(t *testing.T) int {
	t.Helper()
	value, err := syscall.Getpriority(syscall.PRIO_PROCESS, syscall.Gettid())
	testbed.Must(t, err)
	return value
}

func TestOnlyTheWorkThatIsSetAsideGivesWay(t *testing.T) {
	usual, lowest := priority(t), priority(t)
	for range 10 {
		process.Aside(func() { lowest = min(lowest, priority(t)) })
		testbed.Equal(t, "the caller's priority", priority(t), usual)
	}
	testbed.Equal(t, "the work's priority", lowest, min(usual, 10))
}

func TestAPanicReachesTheCaller(t *testing.T) {
	defer func() { testbed.Equal(t, "cause", recover(), "a fault") }()
	process.Aside(func() { panic("a fault") })
}
