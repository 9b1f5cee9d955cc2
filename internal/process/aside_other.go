//go:build !linux

package process

// Aside does work. Only Linux gives a single thread a priority in this way.
func Aside(work func()) { work() }
