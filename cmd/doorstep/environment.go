package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/doorstep-bot/doorstep/internal/config"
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
	if e.config, err = config.Load(e.configFile, os.Environ()); err != nil {
		return usageError{err}
	}
	return nil
}

func (e *environment) open() error {
	if err := e.loadConfig(); err != nil {
		return err
	}
	return e.openStore()
}

// openExisting is for commands whose result would look right, and be wrong, on a
// store that a mistyped path had just created.
func (e *environment) openExisting() error {
	if err := e.loadConfig(); err != nil {
		return err
	}
	if _, err := os.Stat(e.config.Store.URL); err != nil && !store.IsPostgres(e.config.Store.URL) {
		return fmt.Errorf("store.url: %w", err)
	}
	return e.openStore()
}

func (e *environment) openStore() (err error) {
	e.store, err = store.Open(e.ctx, e.config.Store.URL, nil)
	return err
}

func (e *environment) closeStore() error {
	opened := e.store
	if e.store = nil; opened == nil {
		return nil
	}
	return opened.Close()
}
