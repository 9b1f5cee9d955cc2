package main

import (
	"os"
	"time"

	"github.com/doorstep-bot/doorstep/handlers/web"
	"github.com/doorstep-bot/doorstep/internal/chores"
	"github.com/doorstep-bot/doorstep/internal/data/checker"
	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/internal/process"
	"github.com/doorstep-bot/doorstep/store/accounts"
)

func (e *environment) serverChores(front *web.Front) []chores.Chore {
	all := append(e.chores(),
		chores.Chore{Name: "reading the published policy", Every: time.Second, Do: front.Refresh},
		chores.Chore{Name: "noting that serve runs", Every: servingInterval, Do: e.store.Logbook.NoteServing},
		chores.Chore{Name: "noting that a crawler asks", Every: servingInterval, Do: front.SaveAsking},
		chores.Chore{Name: "listing excluded names", Every: 10 * time.Second, Do: e.store.Exclusions.ListNames},
		chores.OfCases(e.store, e.config.Cases.EraseAfter.Std()),
		chores.OfProofs(e.store, e.resolver()),
		chores.OfRecords(e.store, e.resolver()),
		chores.Chore{Name: "checking visitors' lists of sites", Every: time.Second, Do: checker.New(e.store, e.resolver(), e.log).Run},
		chores.OfClock(e.store),
	)
	if e.config.Server.RunsProxy(config.ProxyTunnels) {
		all = append(all, chores.Chore{Name: "noting that the proxy runs", Every: accounts.ProxyInterval, Do: e.noteProxy})
	}
	if e.config.Server.RunsProxy(config.ProxyInspects) && os.Getenv("GOGC") == "" {
		all = append(all, chores.Chore{Name: "limiting garbage", Every: 250 * time.Millisecond, Do: process.LimitGarbage})
	} else {
		all = append(all, limitingCrawlGarbage)
	}
	all = append(all, chores.OfLists(e.follower(), e.config.Lists)...)
	if e.config.Backup.Folder != "" {
		all = append(all, chores.OfBackups(e.store, e.config.Backup)...)
	}
	if e.notifies() {
		all = append(all, chores.OfNotifications(e.notifier(front.Frame.Catalog))...)
	}
	return all
}
