package doctor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/doorstep-bot/doorstep/store"
)

// The chores are tried, since only that shows why one is behind. A running server may be ahead in the line.
const chorePatience = 5 * time.Second

const waitForChores = `leave "doorstep serve" running, and look again later`

func (e *examination) try(chore func(context.Context) error) (finished bool, err error) {
	ctx, cancel := context.WithTimeout(e.ctx, chorePatience)
	defer cancel()
	err = chore(ctx)
	if err != nil && ctx.Err() != nil {
		return false, nil
	}
	return err == nil, err
}

func (e *examination) checkErasure(st *store.Store) {
	finished, err := e.try(st.Erase)
	switch {
	case errors.Is(err, store.ErrLongReader):
		e.warn(fmt.Sprint("deleted text is not erased yet: ", err), "let that reader finish, or stop it for a few seconds")
	case err != nil:
		e.problem(fmt.Sprint("deleted text cannot be erased: ", err),
			`check the disk's free space, or use the file that "doorstep backup" writes as the store`)
	case !finished:
		e.warn("deleted text is not erased yet", waitForChores)
	}
}

func (e *examination) checkIndex(st *store.Store) {
	if !e.config.Crawl.Search {
		return
	}
	finished, err := e.try(st.Pages.IndexTexts)
	if err != nil {
		e.problem(fmt.Sprint("pages cannot be indexed: ", err),
			"check the disk's free space, and that the store's folder can be written")
		return
	}
	waiting, err := st.Pages.Unindexed(e.ctx)
	if finished || err == nil && waiting == 0 {
		e.pass("every stored text is searchable")
		return
	}
	e.warn(fmt.Sprintf("%d stored texts are not searchable yet", waiting), waitForChores)
}
