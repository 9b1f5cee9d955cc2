package web

import (
	"context"
	"errors"
	"net/netip"
	"sync"
	"testing"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestOneClientCannotFillALane(t *testing.T) {
	lane := NewLane(2, 1)
	greedy, other := netip.MustParsePrefix("192.0.2.1/32"), netip.MustParsePrefix("192.0.2.2/32")
	working, release := make(chan struct{}, 10), make(chan struct{})
	var requests sync.WaitGroup
	for range cap(working) {
		requests.Go(func() {
			testbed.Equal(t, "error", lane.Run(t.Context(), greedy, func() {
				working <- struct{}{}
				<-release
			}), nil)
		})
	}
	<-working
	testbed.Must(t, lane.Run(t.Context(), other, func() { testbed.Equal(t, "more of the greedy one's at work", len(working), 0) }))

	gone, hangUp := context.WithCancel(t.Context())
	hangUp()
	err := lane.Run(gone, greedy, func() { t.Error("work was done for a client that had left") })
	testbed.Equal(t, "busy", errors.Is(err, ErrBusy), true)

	close(release)
	requests.Wait()
	testbed.Equal(t, "clients remembered", len(lane.clients), 0)
}
