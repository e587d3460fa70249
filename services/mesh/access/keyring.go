package access

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/nats-io/nkeys"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/disk"
)

// ErrNoKeys means that a data directory has no authentication.
var ErrNoKeys = errors.New("it has no authentication")

// Keyring is the keys in a data directory. Several processes may use it at once.
type Keyring struct {
	data     string
	operator nkeys.KeyPair
}

func (k *Keyring) path(name string) string { return filepath.Join(k.data, "auth", name) }

// Open returns a data directory's keys, or [ErrNoKeys].
func Open(data string) (*Keyring, error) {
	k := &Keyring{data: data}
	var err error
	k.operator, err = k.key("operator.seed")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoKeys
	}
	return k, err
}

// Create is [Open], but makes the keys if there are none. The caller must hold the directory's lock.
func Create(data string) (*Keyring, error) {
	k, err := Open(data)
	if !errors.Is(err, ErrNoKeys) {
		return k, err
	}
	k = &Keyring{data: data}
	if err := os.MkdirAll(k.path(""), 0o700); err != nil {
		return nil, err
	}
	k.operator, err = k.newKey("operator.seed", nkeys.CreateOperator)
	return k, err
}

func (k *Keyring) key(name string) (nkeys.KeyPair, error) {
	seed, err := os.ReadFile(k.path(name))
	if err != nil {
		return nil, err
	}
	key, err := nkeys.FromSeed(bytes.TrimSpace(seed))
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", k.path(name), err)
	}
	return key, nil
}

func (k *Keyring) newKey(name string, create func() (nkeys.KeyPair, error)) (nkeys.KeyPair, error) {
	key, err := create()
	if err != nil {
		return nil, err
	}
	seed, _ := key.Seed() // A key that was just made has one.
	return key, disk.Write(k.path(name), disk.Private, append(seed, '\n'))
}

// locked keeps other processes from changing the keyring meanwhile.
func (k *Keyring) locked(change func() error) error {
	lock := flock.New(k.path("lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	return errors.Join(change(), lock.Unlock())
}

const accountSuffix = ".account.seed"

// account returns a fleet's key, which it makes if it must, once the fleet's streams are in that account.
func (k *Keyring) account(fleet wire.Fleet) (key nkeys.KeyPair, err error) {
	err = k.locked(func() error {
		key, err = k.key(string(fleet) + accountSuffix)
		if errors.Is(err, fs.ErrNotExist) {
			key, err = k.newKey(string(fleet)+accountSuffix, nkeys.CreateAccount)
		}
		if err != nil {
			return err
		}
		return adopt(k.data, fleet, public(key))
	})
	return key, err
}

func public(key nkeys.KeyPair) string {
	name, _ := key.PublicKey() // It fails only for a key that has no seed.
	return name
}
