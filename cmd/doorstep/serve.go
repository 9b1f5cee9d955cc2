package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/doorstep-bot/doorstep/handlers"
	"github.com/doorstep-bot/doorstep/internal/crawl"
	"github.com/doorstep-bot/doorstep/internal/web"
	"github.com/doorstep-bot/doorstep/store"
)

type serveCommand struct {
	NoCrawl bool `help:"Serve without the embedded crawler."`
}

func (c serveCommand) Run(e *environment) error {
	if err := e.open(); err != nil {
		return err
	}
	return c.serve(e)
}

func (c serveCommand) serve(e *environment) error {
	// Listening comes first, so that a serve that cannot start publishes nothing.
	public, err := listen(e.ctx, "server.listen", &e.config.Server.Listen)
	if err != nil {
		return err
	}
	if err := e.store.Publish(e.ctx, e.config.Policy(), store.ByServe); err != nil {
		return err
	}
	front, err := web.NewFront(e.ctx, e.store, e.config, e.log)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(e.ctx)
	group.Go(func() error { return serveHTTP(ctx, public, front.Protect(handlers.New(front))) })
	chores := append(e.chores(), crawl.Chore{Name: "reading the published policy", Every: time.Second, Do: front.Refresh})
	group.Go(func() error { crawl.Sweep(ctx, e.log, chores); return nil })
	if !c.NoCrawl {
		crawler := e.crawler()
		group.Go(func() error { crawler.Run(ctx); return nil })
	}
	e.log.Info("serving the bot page", "url", e.config.LocalURL())
	return group.Wait()
}

// listen replaces port 0 in the address with the port that it was given.
func listen(ctx context.Context, key string, address *string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", *address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	if strings.HasSuffix(*address, ":0") {
		*address = listener.Addr().String()
	}
	return listener, nil
}

// serveHTTP serves until ctx ends, and then lets answers under way finish.
func serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler: handler, MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: time.Minute, IdleTimeout: time.Minute,
		ErrorLog: log.New(io.Discard, "", 0), // its lines name visitors' addresses
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if server.Shutdown(patience) != nil {
		return server.Close()
	}
	return nil
}
