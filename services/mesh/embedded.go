package mesh

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh/access"
)

// embedded is a NATS server, and the lock on its data directory.
type embedded struct {
	*server.Server
	lock *flock.Flock
	// admission lets this process's own connections in.
	admission []nats.Option
	unwatch   func()
	// keys is nil unless it has authentication.
	keys *access.Keyring
	// claims keeps Jsz and UpdateAccountClaims apart, since the first reads an account's name without its lock.
	claims sync.Mutex
}

func (e *embedded) Jsz(options *server.JSzOptions) (*server.JSInfo, error) {
	e.claims.Lock()
	defer e.claims.Unlock()
	return e.Server.Jsz(options)
}

func (e *embedded) UpdateAccountClaims(account *server.Account, claims *jwt.AccountClaims) {
	e.claims.Lock()
	defer e.claims.Unlock()
	e.Server.UpdateAccountClaims(account, claims)
}

// startEmbedded listens at config.Listen, or only in this process if that is empty.
func startEmbedded(config Config) (*embedded, error) {
	options := &server.Options{
		ServerName: "muster", NoSigs: true, DontListen: config.Listen == "",
		JetStream: true, StoreDir: config.Data, SyncAlways: true, JetStreamMaxStore: config.MaxStore,
	}
	if !options.DontListen {
		host, port, err := net.SplitHostPort(config.Listen)
		number, bad := strconv.ParseUint(port, 10, 16)
		if err != nil || bad != nil {
			return nil, wire.Errorf(wire.CodeInvalid, "the address to listen on must be HOST:PORT, not %q",
				config.Listen)
		}
		options.Host, options.Port = host, int(number)
		if number == 0 {
			options.Port = server.RANDOM_PORT
		}
	}
	if err := secure(options, config.Access); err != nil {
		return nil, err
	}
	lock, err := lockData(config.Data, config.Listen)
	if err != nil {
		return nil, err
	}
	e := &embedded{lock: lock, unwatch: func() {}}
	resolver, err := e.guard(options, config)
	if err == nil {
		e.Server, err = server.NewServer(options)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	log := &serverLog{log: config.Log.With("service", "nats")}
	e.SetLogger(log, false, false)
	e.Start()
	for log.fatal.Load() == nil && !e.ReadyForConnections(50*time.Millisecond) {
		continue // It recovers its store first, however long that takes.
	}
	if cause := log.fatal.Load(); cause != nil {
		e.stop()
		return nil, fmt.Errorf("cannot start the NATS server: %s", *cause)
	}
	if err := e.admit(resolver, config); err != nil {
		e.stop()
		return nil, err
	}
	return e, nil
}

func (e *embedded) stop() {
	e.unwatch()
	e.Shutdown()
	e.WaitForShutdown()
	_ = e.lock.Unlock() // It ends with the process anyway.
}

// lockData takes the kernel's lock on a data directory, because a second server
// there would overwrite acknowledged writes. The file is never removed: a lock
// on a new file of that name would exclude nobody.
func lockData(dir, listen string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the data directory: %w", err)
	}
	lock, owner := flock.New(filepath.Join(dir, "lock")), filepath.Join(dir, "owner")
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock the data directory: %w", err)
	}
	if !locked {
		who, _ := os.ReadFile(owner)
		return nil, fmt.Errorf(
			"data directory %s is in use by another muster (%s); stop that one, or give this one another --data", dir,
			strings.TrimSpace(string(who)))
	}
	host, _ := os.Hostname()
	who := fmt.Sprintf("pid %d on %s", os.Getpid(), host)
	if listen != "" {
		who += ", listening on " + listen
	}
	_ = os.WriteFile(owner, []byte(who+"\n"), 0o600) // It only improves a message, and the disk may be full.
	return lock, nil
}
