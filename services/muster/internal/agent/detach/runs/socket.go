package runs

import (
	"net"
	"os"
	"path/filepath"
)

const (
	socketName = "socket"
	// maxSocketPath is the least that any system allows, less the closing NUL.
	maxSocketPath = 103
)

// Listen opens the socket for viewers. Only the run's user can reach it, since the directory is private.
func (r *Run) Listen() (listener *net.UnixListener, err error) {
	err = r.atSocket(func(addr *net.UnixAddr) error {
		listener, err = net.ListenUnix(addr.Net, addr)
		if err == nil {
			listener.SetUnlinkOnClose(false) // That path may be gone by then.
		}
		return err
	})
	return listener, err
}

// Unlisten removes the socket, which also dates the run's end.
func (r *Run) Unlisten() { _ = os.Remove(filepath.Join(r.dir, socketName)) }

// Dial connects to the run's supervisor.
func (r *Run) Dial() (conn *net.UnixConn, err error) {
	err = r.atSocket(func(addr *net.UnixAddr) error {
		conn, err = net.DialUnix(addr.Net, nil, addr)
		return err
	})
	return conn, err
}

// atSocket gives use an address that is short enough, through a link if need be.
func (r *Run) atSocket(use func(*net.UnixAddr) error) error {
	path := filepath.Join(r.dir, socketName)
	if len(path) > maxSocketPath {
		short, err := os.MkdirTemp("/tmp", "muster") // $TMPDIR may be just as long.
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(short) }()
		if err := os.Symlink(r.dir, filepath.Join(short, "run")); err != nil {
			return err
		}
		path = filepath.Join(short, "run", socketName)
	}
	return use(&net.UnixAddr{Net: "unix", Name: path})
}
