package api

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/feed"
	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

var (
	errStartAgain = refuse(http.StatusGone, "start_again", "this cursor is too old, or the store has been restored or replaced since; start again without one")
	errOtherUses  = refuse(http.StatusGone, "start_again", "the bot's uses have changed since this cursor; start again with an empty list and no cursor")
)

// position reads a cursor, which is empty at the start. The store says whether it has that position.
func position(cursor string) (feed.Position, error) {
	read, err := feed.ParsePosition(cmp.Or(cursor, "0"))
	if err != nil {
		return read, invalid("the cursor must be one that this feed gave")
	}
	return read, nil
}

// changeView is the change feed as one call sees it.
type changeView struct {
	reader  usage.Set
	isOfBot bool
	// stamp ends the cursors of a bot's token. Once that bot's uses change, its list is another, and it must start again.
	stamp string
}

func (s *server) viewOf(c call) (view changeView, err error) {
	view.isOfBot = c.token.Bot != ""
	view.reader, err = s.readerOf(c)
	if view.isOfBot && !c.namesUse() {
		view.stamp = fmt.Sprintf(".%d", view.reader)
	}
	return view, err
}

func (v changeView) cursor(reached feed.Position) string { return reached.String() + v.stamp }

func (v changeView) position(cursor string) (feed.Position, error) {
	place, stamp, isStamped := strings.Cut(cursor, ".")
	if !isStamped || !v.isOfBot {
		return position(cursor)
	}
	if "."+stamp != v.stamp {
		return feed.Position{}, errOtherUses
	}
	return position(place)
}

// caseFollowed returns the number of the case that a call's cursor follows. A bare number is taken as it is.
func (s *server) caseFollowed(c call) (int64, error) {
	after, err := position(c.query.Get("after"))
	if err != nil || after.Mark == feed.Unmarked {
		return after.Seq, err
	}
	known, err := s.Store.Cases.PositionAfter(c.ctx, after.Seq)
	if err == nil && known != after {
		return 0, errStartAgain
	}
	return after.Seq, err
}
