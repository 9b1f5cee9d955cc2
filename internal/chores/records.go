package chores

import (
	"context"
	"net"
	"time"

	"github.com/doorstep-bot/doorstep/internal/crawler/lookout"
	"github.com/doorstep-bot/doorstep/store"
)

// OfRecords lifts the exclusions whose opt-out records are gone.
func OfRecords(st *store.Store, resolver *net.Resolver) Chore {
	return Chore{"looking up opt-out records again", time.Second, func(ctx context.Context) error {
		return lookout.Recheck(ctx, st, resolver)
	}}
}
