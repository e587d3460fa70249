package setup

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/muster/muster/services/internal/disk"
)

const byteOrderMark = "\ufeff"

// Write merges Muster's part into each file, and reports which ones that changed.
// If any cannot be read, it changes none.
func Write(files []File) (changed []bool, err error) {
	contents := make([][]byte, len(files))
	for i, file := range files {
		contents[i], err = file.merged()
		if err != nil {
			return nil, fmt.Errorf(
				"changed nothing, because of %s: %w; mend that file, "+
					"or leave out --write and add what is printed yourself", file.Path, err)
		}
	}
	for i, file := range files {
		changed = append(changed, contents[i] != nil)
		if changed[i] {
			if err := replace(file.Path, contents[i], file.mode); err != nil {
				return changed[:i], fmt.Errorf("write %s: %w", file.Path, err)
			}
		}
	}
	return changed, nil
}

// merged returns the file's new content, with the line ends and the mark that it had, or nil if it needs no change.
func (f File) merged() ([]byte, error) {
	const mark, lf, crlf = byteOrderMark, "\n", "\r\n"
	saved, err := os.ReadFile(f.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if !utf8.Valid(saved) || bytes.IndexByte(saved, 0) >= 0 {
		return nil, errors.New("it is not UTF-8 text; save it as that")
	}
	old, marked := bytes.CutPrefix(saved, []byte(mark))
	old = bytes.ReplaceAll(old, []byte(crlf), []byte(lf))
	content, err := f.merge(old)
	if err != nil || bytes.Equal(content, old) {
		return nil, err
	}
	if bytes.Contains(saved, []byte(crlf)) {
		content = bytes.ReplaceAll(content, []byte(lf), []byte(crlf))
	}
	if marked {
		content = append([]byte(mark), content...)
	}
	return content, nil
}

// replace changes a file in one step. If the path is a link, it changes what that leads to.
func replace(path string, content []byte, mode os.FileMode) error {
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
		if mode&0o200 == 0 {
			return errors.New("it is read-only")
		}
		path, err = filepath.EvalSymlinks(path)
		if err != nil {
			return err
		}
	} else if target, err := os.Readlink(path); err == nil {
		return fmt.Errorf("it is a link to %s, which does not exist", target)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return disk.Write(path, mode, content)
}
