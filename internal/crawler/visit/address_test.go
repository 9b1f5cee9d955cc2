package visit

import (
	"net/netip"
	"testing"
	"time"

	"github.com/doorstep-bot/doorstep/internal/testbed"
)

func TestAddressLineSendsLatecomersAway(t *testing.T) {
	queues := addressQueues{byAddress: map[netip.Addr]*addressQueue{}}
	address, now := netip.MustParseAddr("127.0.0.1"), time.Unix(1000, 0)
	for range maxWaiting {
		queues.join(address, 0, now, time.Second)
	}
	_, first := queues.join(address, 0, now, time.Second)
	_, second := queues.join(address, 0, now, time.Second)
	testbed.Equal(t, "times to come back", []int64{first.Unix(), second.Unix()}, []int64{1001, 1002})
}
