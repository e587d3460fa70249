// Package worktree gives files and checkouts their names in a fleet. It reads
// Git's own files rather than run Git, since a hook asks before every edit.
package worktree

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/muster/muster/pkg/wire"
)

// maxLinks bounds how many links to missing files are followed, since they may form a ring.
const maxLinks = 40

// Resource names a file or a directory, which need not exist. A relative path starts at dir.
// It is repo/<id>/<path in the worktree>, or outside any repository file/<host>/<path>.
func Resource(dir, path string) wire.Resource {
	path = Locate(dir, path)
	root, common := find(path)
	if root == "" {
		return spell("file/"+readable(host()), path)
	}
	name := filepath.Base(common)
	if strings.HasPrefix(name, ".") { // As .git is.
		name = filepath.Base(filepath.Dir(common))
	}
	return spell("repo/"+readable(strings.TrimSuffix(name, ".git"))+"-"+digest(common, 8),
		strings.TrimPrefix(path, root))
}

// Copy names one worktree's copy of a file: <the file's resource>/@<the worktree's name>. Being beneath the file, it
// is covered by whatever covers that, and is apart from every other copy. A name too long for that is the file's own.
func Copy(dir, path string) wire.Resource {
	file := Resource(dir, path)
	if name := file + "/@" + wire.Resource(Agent(filepath.Dir(Locate(dir, path)))); len(name) <= wire.MaxResourceBytes {
		return name
	}
	return file
}

// Locate returns where a path leads from dir, with its links followed.
func Locate(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return resolve(path, maxLinks)
}

// Main returns the main checkout of the worktree that dir is in. A bare repository has none, and then it is [Root].
func Main(dir string) string {
	if _, common := find(resolve(dir, maxLinks)); filepath.Base(common) == ".git" {
		return filepath.Dir(common)
	}
	return Root(dir)
}

// Root returns the top of the worktree that dir is in, or outside any, dir itself.
func Root(dir string) string {
	dir = resolve(dir, maxLinks)
	root, _ := find(dir)
	return cmp.Or(root, dir)
}

// Agent returns a name that only agents in the worktree around dir, on this machine, have.
func Agent(dir string) wire.Agent {
	root := Root(dir)
	return wire.Agent(readable(filepath.Base(root)) + "-" + digest(host()+":"+root, 6))
}

func host() string {
	name, _ := os.Hostname()            // Without it, names are still distinct on this machine.
	name, _, _ = strings.Cut(name, ".") // The rest changes with the network.
	return name
}

// resolve follows the links in as much of a path as exists, and a last one to a file that does not.
func resolve(path string, links int) string {
	path, _ = filepath.Abs(path) // It fails only for a relative path in a removed directory.
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	dir := filepath.Dir(path)
	if dir == path {
		return path
	}
	dir = resolve(dir, links)
	path = filepath.Join(dir, filepath.Base(path))
	if target, err := os.Readlink(path); err == nil && links > 0 {
		return resolve(from(dir, target), links/2) // Halved, since each part of the target may be a link too.
	}
	return path
}

// find returns the worktree around path and the directory that all of its repository's worktrees share.
func find(path string) (root, common string) {
	for dir := path; ; dir = filepath.Dir(dir) {
		git := filepath.Join(dir, ".git")
		if linked, ok := strings.CutPrefix(firstLine(git), "gitdir: "); ok {
			git = from(dir, linked)
		}
		if shared := firstLine(filepath.Join(git, "commondir")); shared != "" {
			return dir, resolve(from(git, shared), maxLinks)
		}
		// Each worktree has a clone of its own of a submodule, so those files are named as the superproject's.
		if _, err := os.Stat(filepath.Join(git, "HEAD")); err == nil && !ofSubmodule(dir, git) {
			return dir, resolve(git, maxLinks)
		}
		if filepath.Dir(dir) == dir {
			return "", ""
		}
	}
}

func ofSubmodule(dir, git string) bool {
	_, inner, _ := strings.Cut(filepath.ToSlash(git), ".git/")
	return git != filepath.Join(dir, ".git") && strings.Contains("/"+inner, "/modules/")
}

func firstLine(path string) string {
	content, _ := os.ReadFile(path) // Most places have no such file.
	line, _, _ := strings.Cut(string(content), "\n")
	return strings.TrimSuffix(line, "\r")
}

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// spell escapes what a resource may not hold. A path that is too long keeps the
// directories that fit, so that a lease on one of those still covers it.
func spell(prefix, path string) wire.Resource {
	var out strings.Builder
	out.WriteString(prefix + "/")
	for path = strings.Trim(filepath.ToSlash(path), "/"); path != ""; {
		r, size := utf8.DecodeRuneInString(path)
		if r == '*' || r == '%' || r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&out, "%%%02X", path[0])
		} else {
			out.WriteRune(r)
		}
		path = path[size:]
	}
	name := strings.TrimSuffix(out.String(), "/")
	if len(name) > wire.MaxResourceBytes {
		rest := "/%~" + digest(name, 32)
		name = name[:strings.LastIndexByte(name[:wire.MaxResourceBytes-len(rest)], '/')] + rest
	}
	return wire.Resource(name)
}

// readable keeps what an agent's name may hold.
func readable(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	name = strings.Join(words, "-")
	return cmp.Or(strings.TrimSuffix(name[:min(len(name), 40)], "-"), "dir")
}

func digest(s string, digits int) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:])[:digits]
}
