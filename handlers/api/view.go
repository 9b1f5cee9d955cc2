package api

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/usage"
)

// changeView is the change feed as one call sees it.
type changeView struct {
	reader usage.Set
	// stamp ends the cursors of a bot's token. Once that bot's uses change, its list is another, and it must start again.
	stamp string
}

func (s *server) viewOf(c call) (view changeView, err error) {
	view.reader, err = s.readerOf(c)
	if c.token.Bot != "" && !c.namesUse() {
		view.stamp = fmt.Sprintf(".%d", view.reader)
	}
	return view, err
}

func (v changeView) cursor(seq int64) string { return strconv.FormatInt(seq, 10) + v.stamp }

var errOtherUses = refuse(http.StatusGone, "start_again", "the bot's uses have changed since this cursor; start again with an empty list and no cursor")

func (s *server) changePosition(c call, view changeView, cursor string) (int64, error) {
	last, err := s.Store.Exclusions.LastChange(c.ctx)
	if err != nil {
		return 0, err
	}
	place, stamp, isStamped := strings.Cut(cursor, ".")
	if !isStamped || c.token.Bot == "" {
		return position(cursor, last)
	}
	if "."+stamp != view.stamp {
		return 0, errOtherUses
	}
	return position(place, last)
}
