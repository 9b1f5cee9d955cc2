package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/doorstep-bot/doorstep/internal/domain/config"
	"github.com/doorstep-bot/doorstep/store"
)

// environment is what a command runs in. config and store are set by open.
type environment struct {
	ctx        context.Context
	configFile string
	log        *slog.Logger
	config     config.Config
	store      *store.Store
}

func (e *environment) loadConfig() (err error) {
	e.config, err = config.Load(e.configFile, os.Environ())
	if err != nil {
		return usageError{err}
	}
	return nil
}

// open says so if it creates a store, since the path may have been mistyped.
func (e *environment) open() error {
	if err := e.loadConfig(); err != nil {
		return err
	}
	if err := e.openStore(); err != nil {
		return err
	}
	if e.store.Created() {
		note("note: there was no store, so a new one was created %s", e.storePlace())
	}
	e.noteUpgrade()
	return nil
}

// openExisting is for commands whose result would look right, and be wrong, on a
// store that a mistyped path had just created.
func (e *environment) openExisting() error { return e.openExistingWith(store.OpenExisting) }

// openExistingIf is for commands that are a first step with some options, and not with others.
func (e *environment) openExistingIf(mustExist bool) error {
	if mustExist {
		return e.openExisting()
	}
	return e.open()
}

func (e *environment) openExistingWith(open func(context.Context, string) (*store.Store, error)) (err error) {
	if err := e.loadConfig(); err != nil {
		return err
	}
	e.store, err = open(e.ctx, e.config.Store.URL)
	if errors.Is(err, store.ErrNoStore) {
		return fmt.Errorf("there is no store %s; check store.url, --config and the working directory", e.storePlace())
	}
	if err == nil {
		e.noteUpgrade()
	}
	return err
}

func (e *environment) noteUpgrade() {
	if format := e.store.UpgradedFrom(); format > 0 {
		note("note: the store was upgraded from format %d; restart any process of an older release with this one", format)
	}
}

// storePlace leaves out a database's address, which may hold a password.
func (e *environment) storePlace() string {
	address := e.config.Store.URL
	if store.IsPostgres(address) {
		return "in the PostgreSQL database"
	}
	if path, err := filepath.Abs(address); err == nil {
		address = path
	}
	return "at " + address
}

func (e *environment) openStore() (err error) {
	e.store, err = store.Open(e.ctx, e.config.Store.URL, nil)
	return err
}

func (e *environment) closeStore() error {
	opened := e.store
	e.store = nil
	if opened == nil {
		return nil
	}
	return opened.Close()
}
