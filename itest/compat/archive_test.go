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

	"github.com/muster/muster/itest/rig"
)

func readArchive(t *testing.T, file string) fs.FS {
	t.Helper()
	files := fstest.MapFS{}
	archive := tar.NewReader(rig.Must(gzip.NewReader(bytes.NewReader(rig.Must(os.ReadFile(file))(t))))(t))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		rig.Check(t, err)
		if header.Typeflag == tar.TypeReg {
			files[header.Name] = &fstest.MapFile{Data: rig.Must(io.ReadAll(archive))(t), Mode: 0o600}
		}
	}
}

// writeArchive never replaces a file.
func writeArchive(t *testing.T, file string, files fs.FS) {
	t.Helper()
	out := rig.Must(os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600))(t)
	zipped := gzip.NewWriter(out)
	archive := tar.NewWriter(zipped)
	rig.Check(t, errors.Join(archive.AddFS(files), archive.Close(), zipped.Close(), out.Close()))
}
