package doctor

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/doorstep-bot/doorstep/internal/chores"
	"github.com/doorstep-bot/doorstep/store"
)

// A backup takes a while, and serve may have been stopped for one.
const backupLeeway = time.Hour

func (e *examination) checkBackups(st *store.Store) {
	replaced, _ := filepath.Glob(e.config.Store.URL + ".replaced-*Z") // a name that is no pattern finds none
	warnIf(len(replaced) > 0, "nothing is erased from what a restore has set aside: "+strings.Join(replaced, ", "),
		"delete those files, and any that start with their names, once you are content with the restore")
	settings := e.config.Backup
	if settings.Folder == "" {
		return
	}
	const advice = `leave "doorstep serve" running, and see that it can write to backup.folder; its log says why not`
	backups, _ := chores.Backups(settings.Folder) // there are none in a folder that cannot be read
	if len(backups) == 0 || st.Now().Sub(backups[len(backups)-1].At) > settings.Every.Std()+backupLeeway {
		warn("backup.folder has no recent backup", advice)
	} else {
		pass("the newest backup is " + backups[len(backups)-1].Path)
	}
	isOwn, err := st.RequireHeirOf(e.ctx, settings.Journal())
	switch {
	case errors.Is(err, store.ErrBehind), errors.Is(err, store.ErrUnrelated), errors.Is(err, store.ErrElsewhere):
		e.problem(err.Error(), `start "doorstep serve" anew, which mends this or says how`)
		return
	case err == nil && !isOwn:
		warn("this store has no journal yet", advice)
		return
	}
	if _, err := e.try(st.KeepJournal); err != nil {
		e.problem(fmt.Sprint("a restore would lack what is closed now: ", err), advice)
	}
}
