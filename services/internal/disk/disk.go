// Package disk changes files so that the change is whole, and outlasts a power cut.
package disk

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Private is the mode of a file that only its owner can read.
const Private fs.FileMode = 0o600

// Replace makes path a file of that mode with all that write writes, or leaves it as it was.
func Replace(path string, mode fs.FileMode, write func(*os.File) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.partial")
	if err != nil {
		return err
	}
	err = cmp.Or(write(file), file.Chmod(mode), file.Sync(), file.Close())
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return SyncDir(filepath.Dir(path))
}

// Write is [Replace] with bytes.
func Write(path string, mode fs.FileMode, data []byte) error {
	return Replace(path, mode, func(file *os.File) error {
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
