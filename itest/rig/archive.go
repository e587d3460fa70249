package rig

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

// ReadArchive returns the files of a .tar.gz.
func ReadArchive(t testing.TB, file string) fs.FS {
	t.Helper()
	files := fstest.MapFS{}
	archive := tar.NewReader(Must(gzip.NewReader(strings.NewReader(ReadFile(t, file))))(t))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		Check(t, err)
		if header.Typeflag == tar.TypeReg {
			files[header.Name] = &fstest.MapFile{Data: Must(io.ReadAll(archive))(t), Mode: 0o600}
		}
	}
}

// WriteArchive writes a .tar.gz of files without their owners and times. It never replaces a file.
func WriteArchive(t testing.TB, file string, from fs.FS) {
	t.Helper()
	files := fstest.MapFS{}
	Check(t, fs.WalkDir(from, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = &fstest.MapFile{Data: Must(fs.ReadFile(from, path))(t), Mode: 0o600}
		}
		return err
	}))
	out := Must(os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600))(t)
	zipped := gzip.NewWriter(out)
	archive := tar.NewWriter(zipped)
	Check(t, errors.Join(archive.AddFS(files), archive.Close(), zipped.Close(), out.Close()))
}
