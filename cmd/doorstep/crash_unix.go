//go:build unix

package main

import (
	"runtime/debug"
	"syscall"
)

// abortOnCrash ends a panic with SIGABRT. Go's own status, 2, is ours for a bad
// configuration, which service managers are told not to restart.
func abortOnCrash() {
	// A core file would keep texts that no erasure reaches. Lowering a limit cannot fail.
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{})
	debug.SetTraceback("crash")
}
