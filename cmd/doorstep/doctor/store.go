package doctor

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/doorstep-bot/doorstep/store"
)

// openStore returns nil after it has reported why the store does not open.
func (e *examination) openStore() *store.Store {
	address := e.config.Store.URL
	isPath := !strings.Contains(address, "://")
	if isPath {
		info, err := os.Stat(address)
		if err != nil {
			e.problem(fmt.Sprint("the store cannot be found: ", err),
				`check store.url and the working directory; "doorstep serve" creates a new one`)
			return nil
		}
		othersCanRead := info.Mode().Perm()&0o004 != 0 && os.PathSeparator == '/'
		e.warnIf(othersCanRead, "every user of this machine can read the store", "chmod 600 "+address)
	}
	st, err := store.OpenExisting(e.ctx, address)
	switch {
	case errors.Is(err, store.ErrNoStore):
		e.problem("there is no store at store.url", `check store.url; "doorstep serve" creates a new one`)
		return nil
	case err != nil:
		e.problem(err.Error(),
			"check store.url, its permissions and that the database is running; restore a backup if the file is damaged")
		return nil
	case st.UpgradedFrom() > 0:
		e.pass(fmt.Sprint("the store was upgraded from format ", st.UpgradedFrom()))
	}
	return st
}

func (e *examination) checkStore(st *store.Store) {
	err := st.Examine(e.ctx)
	if errors.Is(err, store.ErrLocked) {
		e.problem(err.Error(), "end the transaction that another program has open on the store")
		return
	}
	if err != nil {
		e.problem(err.Error(), "check the disk's free space and the store's permissions; restore a backup if it is damaged")
		return
	}
	e.pass("the store is sound and can be written")
	e.checkErasure(st)
	e.checkIndex(st)
	// Examine has just read and written, so an error here shows as the finding that follows it.
	published, _ := st.Policies.Published(e.ctx)
	control, _ := st.Policies.Control(e.ctx)
	workers, _ := st.Logbook.Workers(e.ctx)
	proxies, _ := st.Accounts.Proxies(e.ctx)
	members, _ := st.Accounts.Members(e.ctx)
	differences := published.Differences(e.config.Policy())
	e.warnIf(len(differences) > 0, "the bot page shows another policy, differing in "+strings.Join(differences, ", "),
		"restart serve with this configuration, and then each worker")
	e.warnIf(control.Paused, "crawling is paused", `run "doorstep resume"`)
	e.warnIf(len(workers) == 0 && !proxies.Inspecting,
		"no crawler is running", `run "doorstep serve" without --no-crawl, or "doorstep crawl"`)
	e.checkSignIn(members)
}
