//go:build unix

package compat

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"

	"github.com/muster/muster/itest/rig"
)

var (
	declaredKind = regexp.MustCompile(`\bKind[A-Z]\w* +(?:wire\.)?Kind += "([^"]+)"`)
	// storedKind finds a fact in a backup or in a stream's files, without the code whose reading is under test.
	storedKind = regexp.MustCompile(`"key":"([a-z_]+)/`)
)

// holdsEveryKind requires a fact, among the files, of each kind of key that the source declares, but those.
func holdsEveryKind(t *testing.T, files, source fs.FS, but ...string) {
	t.Helper()
	stored := kindsIn(t, files, dataDir, ".blk", storedKind)
	stored = append(stored, kindsIn(t, files, backupFile, ".backup", storedKind)...)
	declared := kindsIn(t, source, "pkg", ".go", declaredKind)
	declared = append(declared, kindsIn(t, source, "services", ".go", declaredKind)...)
	rig.Same(t, "the source declares leases", slices.Contains(declared, "lease"), true)
	for _, kind := range declared {
		if !slices.Contains(stored, kind) && !slices.Contains(but, kind) {
			t.Errorf("no part writes a key of kind %q", kind)
		}
	}
}

func kindsIn(t *testing.T, files fs.FS, root, extension string, pattern *regexp.Regexp) (kinds []string) {
	t.Helper()
	rig.Check(t, fs.WalkDir(files, root, func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != extension || strings.HasSuffix(name, "_test.go") {
			return err
		}
		data := rig.Must(fs.ReadFile(files, name))(t)
		if extension == ".backup" {
			data = rig.Must(io.ReadAll(s2.NewReader(bytes.NewReader(data))))(t)
		}
		for _, match := range pattern.FindAllSubmatch(data, -1) {
			kinds = append(kinds, string(match[1]))
		}
		return nil
	}))
	return kinds
}
