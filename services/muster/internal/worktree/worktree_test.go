package worktree

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/wire"
)

func shell(t *testing.T, script string) (dir string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec",
		`g() { git -c user.name=t -c user.email=t@t -c protocol.file.allow=always "$@"; }; `+script)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return cmd.Dir
}

func TestAFileHasOneNameHoweverItIsReached(t *testing.T) {
	t.Parallel()
	dir := shell(t, `g init lib; g -C lib commit --allow-empty -m x
		g init 'My Shop'; cd 'My Shop'; mkdir src; touch src/old.go; g submodule add ../lib lib; g add .; g commit -m x
		g worktree add ../second; g worktree add .trees/third; g -C ../second submodule update --init
		ln -s src/new.go dangling; ln -s ring ring; cd ..; ln -s second/src link; g clone 'My Shop' other/'My Shop'`)
	want := Resource(dir, "My Shop/src/new.go")
	if !regexp.MustCompile(`^repo/my-shop-[0-9a-f]{8}/src/new.go$`).MatchString(string(want)) {
		t.Fatalf("it is named %q", want)
	}
	for _, way := range [][2]string{
		{"second", "src/new.go"}, {"second/src", "./new.go"}, {"link", "new.go"},
		{"My Shop/.trees/third", "src/new.go"},
		{"My Shop", "dangling"}, {"second/src", "../src//new.go"}, {"lib", filepath.Join(dir, "second/src/new.go")},
	} {
		if got := Resource(filepath.Join(dir, way[0]), way[1]); got != want {
			t.Errorf("%q is %q, not %q", way, got, want)
		}
	}
	root := Resource(dir, "second")
	for _, path := range []string{"lib/x.go", "ring"} {
		if a, b := Resource(dir, "My Shop/"+path), Resource(dir, "second/"+path); a != b || !root.Covers(a) {
			t.Errorf("%s is %q and %q", path, a, b)
		}
	}
	if clone := Resource(dir, "other/My Shop/src/new.go"); clone == want {
		t.Errorf("another clone also has %q", clone)
	}
	names := map[wire.Agent]bool{}
	for _, tree := range []string{"My Shop", "second", "My Shop/.trees/third", "other/My Shop"} {
		name := Agent(filepath.Join(dir, tree))
		if name.Check() != nil || names[name] || Agent(filepath.Join(dir, tree, "src")) != name {
			t.Errorf("the agent of %q is %q", tree, name)
		}
		names[name] = true
	}
}

func TestEveryPathIsAResourceOfItsOwn(t *testing.T) {
	t.Parallel()
	dir, long := t.TempDir(), strings.Repeat("é/", 300)
	seen, root := map[wire.Resource]string{}, Resource(dir, ".")
	for _, path := range []string{
		"a*", "a%2A", "a\xff", "a\xfe", "a\ufffd", "a\nb", "[id] x", long + "a", long + "b", strings.Repeat("*", 250),
	} {
		got := Resource(dir, path)
		if parsed, err := wire.ParseResource(string(got)); err != nil || parsed != got || !root.Covers(got) ||
			seen[got] != "" {
			t.Errorf("%q is %q (%v), as is %q", path, got, err, seen[got])
		}
		seen[got] = path
	}
	if name := Agent(filepath.Join(dir, "_"+strings.Repeat("日本x", 30))); name.Check() != nil ||
		!strings.HasPrefix(string(root), "file/") {
		t.Errorf("outside a repository, the agent is %q and the directory %q", name, root)
	}
}
