//go:build linux

package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
)

// startPostgres starts a new cluster on loopback, and returns its URL before it is ready.
func startPostgres(ctx context.Context, running *processes) (url string, err error) {
	bin, err := findPostgres()
	if err != nil {
		return "", err
	}
	addrs, err := freeAddrs(1)
	if err != nil {
		return "", err
	}
	host, port, err := net.SplitHostPort(addrs[0])
	if err != nil {
		return "", err
	}
	password, passwordFile := rand.Text(), filepath.Join(running.dir, "password")
	if err := os.WriteFile(passwordFile, []byte(password), 0o600); err != nil {
		return "", err
	}
	owner, err := giveAwayIfRoot(running.dir, passwordFile)
	if err != nil {
		return "", err
	}
	data := filepath.Join(running.dir, "postgres")
	initdb := exec.CommandContext(ctx, filepath.Join(bin, "initdb"), "--pgdata", data, "--username", "bench",
		"--pwfile", passwordFile, "--auth", "scram-sha-256", "--encoding", "UTF8", "--locale", "C")
	initdb.Dir = running.dir
	initdb.SysProcAttr = &syscall.SysProcAttr{Credential: owner}
	if output, err := initdb.CombinedOutput(); err != nil {
		return "", fmt.Errorf("initdb: %w: %s", err, output)
	}
	server := exec.Command(filepath.Join(bin, "postgres"), "-D", data, "-h", host, "-p", port,
		"--unix_socket_directories=", "--fsync=on", "--synchronous_commit=on",
		// The tables stay in memory, no checkpoint falls within a run, and no short query is compiled.
		"--shared_buffers=512MB", "--max_wal_size=4GB", "--jit=off")
	server.Dir = running.dir
	// QUIT stops it at once. KILL would leave its children and its shared memory behind.
	server.SysProcAttr = &syscall.SysProcAttr{Credential: owner, Pdeathsig: syscall.SIGQUIT}
	return fmt.Sprintf("postgres://bench:%s@%s/postgres?sslmode=disable", password, addrs[0]), running.launch(server)
}

// findPostgres returns the directory of the newest version's programs.
func findPostgres() (string, error) {
	const pattern = "/usr/lib/postgresql/*/bin/postgres"
	found, _ := filepath.Glob(pattern) // It fails only on a bad pattern.
	if len(found) == 0 {
		return "", fmt.Errorf("there is no %s; install it with: apt-get install postgresql, "+
			"or leave River out with: -systems muster,etcd,nats", pattern)
	}
	return filepath.Dir(slices.Max(found)), nil
}

// giveAwayIfRoot makes the paths nobody's and returns that user, since PostgreSQL
// refuses to run as root. For any other caller it does nothing, and returns nil.
func giveAwayIfRoot(paths ...string) (owner *syscall.Credential, err error) {
	if os.Geteuid() != 0 {
		return owner, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, fmt.Errorf("find a user to run PostgreSQL as: %w", err)
	}
	uid, badUID := strconv.Atoi(nobody.Uid)
	gid, badGID := strconv.Atoi(nobody.Gid)
	if err := errors.Join(badUID, badGID); err != nil {
		return nil, err
	}
	for _, path := range paths {
		if err := os.Chown(path, uid, gid); err != nil {
			return nil, err
		}
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
}
