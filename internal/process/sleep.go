package process

import (
	"context"
	"time"
)

// Sleep ends early when ctx does, and returns its error.
func Sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return ctx.Err()
}
