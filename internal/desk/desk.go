// Package desk holds the rules for what staff do to a case, whether they use the
// console or the API, and for how long a site's owner is believed.
package desk

import (
	"log/slog"
	"net"
	"time"

	"github.com/doorstep-bot/doorstep/store"
)

// MaxReasonLength is how many characters a reason may have in the audit log.
const MaxReasonLength = 500

// Desk does that work on one store.
type Desk struct {
	Store    *store.Store
	Resolver *net.Resolver
	Log      *slog.Logger
	// UndoTime is how long a decision can be taken back.
	UndoTime time.Duration
}
