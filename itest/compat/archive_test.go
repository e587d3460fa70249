//go:build unix

package compat

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"testing"
	"testing/fstest"
)

func readArchive(t *testing.T, file string) fs.FS {
	t.Helper()
	files := fstest.MapFS{}
	archive := tar.NewReader(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(file))(t))))(t))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		check(t, err)
		if header.Typeflag == tar.TypeReg {
			files[header.Name] = &fstest.MapFile{Data: must(io.ReadAll(archive))(t), Mode: 0o600}
		}
	}
}

// writeArchive never replaces a file.
func writeArchive(t *testing.T, file string, files fs.FS) {
	t.Helper()
	out := must(os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600))(t)
	zipped := gzip.NewWriter(out)
	archive := tar.NewWriter(zipped)
	check(t, errors.Join(archive.AddFS(files), archive.Close(), zipped.Close(), out.Close()))
}
