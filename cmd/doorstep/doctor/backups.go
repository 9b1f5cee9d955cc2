package doctor

import (
	"fmt"
	"time"

	"github.com/doorstep-bot/doorstep/internal/chores"
	"github.com/doorstep-bot/doorstep/store"
)

// A backup takes a while, and serve may have been stopped for one.
const backupLeeway = time.Hour

func (e *examination) checkBackups(st *store.Store) {
	settings := e.config.Backup
	if settings.Folder == "" {
		return
	}
	const advice = `leave "doorstep serve" running, and see that it can write to backup.folder; its log says why not`
	backups, err := chores.Backups(settings.Folder)
	if len(backups) == 0 || st.Now().Sub(backups[len(backups)-1].At) > settings.Every.Std()+backupLeeway {
		warn("backup.folder has no recent backup", advice)
	} else {
		pass("the newest backup is " + backups[len(backups)-1].Path)
	}
	if err != nil {
		return
	}
	if _, err := e.try(st.KeepJournal); err != nil {
		e.problem(fmt.Sprint("a restore would lack what is closed now: ", err), advice)
	}
}
