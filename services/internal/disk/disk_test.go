package disk

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestFailedWriteLeavesTheOldFileAndNoOther(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	if err := Write(path, Private, []byte("old")); err != nil {
		t.Fatal(err)
	}
	full := errors.New("the disk is full")
	err := Replace(path, Private, func(file *os.File) error {
		_, err := file.WriteString("half of the n")
		return errors.Join(err, full)
	})
	content, _ := os.ReadFile(path)
	files, _ := os.ReadDir(dir)
	if !errors.Is(err, full) || string(content) != "old" || len(files) != 1 {
		t.Fatalf("got %v, with %q in the file and %v in its directory", err, content, files)
	}
}
