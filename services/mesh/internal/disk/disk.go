// Package disk changes files so that the change is whole, and outlasts a power cut.
package disk

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
)

// Replace makes path hold all that write writes, or leaves it as it was. Only its owner can read it.
func Replace(path string, write func(*os.File) error) error {
	file, err := os.OpenFile(path+".partial", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err = cmp.Or(write(file), file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return SyncDir(filepath.Dir(path))
}

// Write is [Replace] with bytes.
func Write(path string, data []byte) error {
	return Replace(path, func(file *os.File) error {
		_, err := file.Write(data)
		return err
	})
}

// SyncDir makes a rename into a directory last.
func SyncDir(path string) error {
	if runtime.GOOS == "windows" { // It cannot sync a directory.
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return cmp.Or(dir.Sync(), dir.Close())
}
