package db

import (
	"errors"
	"fmt"
)

const (
	mebibyte = 1 << 20
	// The reserve is this much, or a quarter of a smaller disk.
	largestReserve = 256 * mebibyte
	// With less than this, one write may still fit and the next not.
	leastFree = mebibyte
)

var (
	// ErrNoRoom means that what is left of the disk is kept for opt-outs and the like.
	ErrNoRoom = errors.New("the store's disk is nearly full")
	// ErrDiskFull means that even the reserve is used up.
	ErrDiskFull = errors.New("the store's disk is full")
)

// Disk is the space where a store lies, in bytes. It is zero where that is not known.
type Disk struct{ Size, Free int64 }

// Reserve is the space that crawling, indexing, imports and uploads leave free.
func (d Disk) Reserve() int64 { return min(largestReserve, d.Size/4) }

// IsLow reports whether no more than the reserve is left.
func (d Disk) IsLow() bool { return d.Free < d.Reserve() }

// IsFull reports whether an opt-out may not fit.
func (d Disk) IsFull() bool { return d.Size > 0 && d.Free < leastFree }

// CheckRoom returns ErrNoRoom while the disk is low.
func (d Disk) CheckRoom() error {
	if !d.IsLow() {
		return nil
	}
	return fmt.Errorf("%w, and its last %d MiB are kept for opt-outs", ErrNoRoom, d.Reserve()/mebibyte)
}

// NeedRoom belongs in each transaction that stores in bulk. It fails the transaction while the disk is low.
func (c *Conn) NeedRoom() { c.Fail(c.disk().CheckRoom()) }
