package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

// hosting is what `up` and `serve` share.
type hosting struct {
	cmd      *cobra.Command
	config   mesh.Config
	http     string
	pprof    bool
	settings func() (wire.SettingsChange, error)
}

func newHosting(cmd *cobra.Command, http string) *hosting {
	h := &hosting{cmd: cmd, settings: settingsFlags(cmd)}
	cmd.Flags().StringVar(&h.http, "http", http, "`HOST:PORT` for /healthz and /readyz, or off")
	cmd.Flags().BoolVar(&h.pprof, "pprof", false, "also serve Go's profiles at /debug/pprof/")
	return h
}

// run hosts the mesh until a signal comes or it stops by itself, and calls ready once the whole fleet is served.
func (h *hosting) run(ready func(*mesh.Mesh)) (err error) {
	ctx, stop := signal.NotifyContext(h.cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if h.config.Settings, err = h.settings(); err != nil {
		return err
	}
	h.config.Log = slog.New(slog.NewTextHandler(h.cmd.ErrOrStderr(), nil))
	hosted, err := mesh.Start(h.config)
	if err != nil {
		return err
	}
	go paceGC(ctx, hosted)
	closeHTTP, err := h.serveHTTP(hosted)
	if err != nil {
		return errors.Join(err, hosted.Stop())
	}
	defer closeHTTP()
	if hosted.Ready(ctx) == nil {
		ready(hosted)
	}
	select {
	case <-ctx.Done():
		stop() // A second signal ends the process at once.
	case <-hosted.Done():
	}
	return hosted.Stop()
}

func (h *hosting) serveHTTP(hosted *mesh.Mesh) (stop func(), err error) {
	if h.http == "off" {
		return func() {}, nil
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", h.http)
	if err != nil && !h.cmd.Flags().Changed("http") { // Another mesh on this machine is no reason to refuse this one.
		h.config.Log.Warn("serving no HTTP; choose another address with --http", "error", err)
		return func() {}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("--http: %w", err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !hosted.Loaded() {
			http.Error(w, "waiting for NATS or reading the ledger", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	if h.pprof {
		routes.HandleFunc("GET /debug/pprof/", pprof.Index)
		routes.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	}
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 5 * time.Second}
	go server.Serve(listener) //nolint:errcheck // It ends only when it is closed.
	return func() { _ = server.Close() }, nil
}
