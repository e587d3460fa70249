package start

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"os"
	"os/signal"
	"path"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
	"github.com/muster/muster/services/muster/internal/build"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/logpipe"
	"github.com/muster/muster/services/muster/internal/metrics"
)

// hosting is what `up` and `serve` share.
type hosting struct {
	cmd      *cobra.Command
	config   mesh.Config
	http     string
	pprof    bool
	console  *consoleHosting
	settings func() (wire.SettingsChange, error)
	jsonLog  bool
	level    slog.Level
	// webhooksWarning waits for the log, which is made after the webhooks are read.
	webhooksWarning string
	// replicas is nil unless it hosts those of a fleet file too.
	replicas *replicaHosting
}

func newHosting(cmd *cobra.Command, http string) *hosting {
	h := &hosting{cmd: cmd, settings: base.SettingsFlags(cmd), console: consoleFlags(cmd)}
	cmd.Flags().StringVar(&h.http, "http", http,
		"`HOST:PORT` for the console, the API at /v1/, /healthz, /readyz and /metrics, or off")
	cmd.Flags().BoolVar(&h.pprof, "pprof", false, "also serve Go's profiles at /debug/pprof/")
	base.ParsedFlag(cmd, &h.jsonLog, "log-format", "`format` of the log: text or json (default text)",
		func(format string) (bool, error) {
			if format != "text" && format != "json" {
				return false, errors.New("give text or json")
			}
			return format == "json", nil
		})
	base.ParsedFlag(cmd, &h.level, "log-level", "least `level` to log: debug, info, warn or error (default info)",
		func(name string) (level slog.Level, _ error) {
			if level.UnmarshalText([]byte(name)) != nil {
				return level, errors.New("give debug, info, warn or error")
			}
			return level, nil
		})
	webhookFlags(h)
	return h
}

// run hosts the mesh until a signal comes or it stops by itself, and calls ready once the whole fleet is served.
func (h *hosting) run(ready func(*mesh.Mesh)) error {
	outliveReaders(h.cmd)
	out := h.cmd.ErrOrStderr()
	if !h.jsonLog {
		h.config.Log = base.TextLog(out, h.level)
		return h.host(ready)
	}
	// A collector takes both streams, and wants every line of them to be a record.
	h.config.Log = slog.New(slog.NewJSONHandler(out, &slog.HandlerOptions{Level: h.level}))
	logpipe.Stderr.OnDrop(func(lines int) {
		h.config.Log.Warn("lines were dropped, since nothing read them", "lines", lines)
	})
	h.cmd.SetOut(io.Discard)
	err := h.host(func(hosted *mesh.Mesh) {
		h.config.Log.Info("the fleet is up", "fleet", h.config.Fleet, "version", build.Read().Version)
		ready(hosted)
	})
	if err != nil {
		h.config.Log.Error("stopped", "error", err)
		return exit.Error{Code: exit.For(err)}
	}
	return nil
}

func (h *hosting) host(ready func(*mesh.Mesh)) (err error) {
	ctx, stop := signal.NotifyContext(h.cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	h.config.Settings, err = h.settings()
	if err != nil {
		return err
	}
	if h.webhooksWarning != "" {
		h.config.Log.Warn("alarms may not reach anyone through a webhook", "cause", h.webhooksWarning)
	}
	h.config.PaceGC = true
	hosted, err := mesh.Start(h.config)
	if err != nil {
		return err
	}
	closeHTTP, err := h.serveHTTP(hosted)
	if err != nil {
		return errors.Join(err, hosted.Stop())
	}
	defer closeHTTP()
	if hosted.Ready(ctx) == nil {
		ready(hosted)
		h.console.announce(h.cmd.OutOrStdout())
		if h.replicas != nil {
			err = hostBeside(h, h.replicas, hosted)
			stop() // The replicas have gone, so now the mesh may.
		}
	}
	select {
	case <-ctx.Done():
		stop() // A second signal ends the process at once.
	case <-hosted.Done():
	}
	return errors.Join(err, hosted.Stop())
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
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if err := hosted.CheckStore(r.Context()); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		if !hosted.Loaded() {
			http.Error(w, "waiting for NATS or reading the ledger", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	routes.Handle("GET /metrics", metrics.Handler(h.config.Fleet, hosted.NewMeter()))
	if h.pprof {
		routes.HandleFunc("GET /debug/pprof/", pprof.Index)
		routes.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	}
	closeConsole, err := h.console.mount(routes, hosted, h.config, listener.Addr())
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	server := &http.Server{
		// A profile extends its own deadline. An idle connection outlasts the usual time between scrapes.
		ReadTimeout: 5 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
		Handler: cleanAPIPaths(routes), MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(h.config.Log.Handler(), slog.LevelWarn),
	}
	go server.Serve(listener) //nolint:errcheck // It ends only when it is closed.
	return func() { _ = server.Close(); closeConsole() }, nil
}

// cleanAPIPaths serves a route of the API that has a slash too many, as a joined address often does. Routes would
// redirect it, and curl would then succeed with nothing done.
func cleanAPIPaths(routes http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if clean := path.Clean(r.URL.Path); clean != r.URL.Path && strings.HasPrefix(clean, "/v1/") {
			r = r.Clone(r.Context())
			r.URL.Path, r.URL.RawPath = clean, ""
		}
		routes.ServeHTTP(w, r)
	})
}

// outliveReaders is for a command that only logs: it carries on if its output is closed, or nobody reads it.
func outliveReaders(cmd *cobra.Command) {
	logpipe.SurviveClosed()
	cmd.Root().SetOut(logpipe.Stdout)
	cmd.Root().SetErr(logpipe.Stderr)
}
