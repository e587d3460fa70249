package ledger

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// unnamedFile makes a file that goes when it is closed, however the process ends.
func unnamedFile(dir string) (*os.File, error) {
	name := filepath.Join(cmp.Or(dir, os.TempDir()), "muster-spill-"+rand.Text())
	return os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
