//go:build linux

package agents

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// awaitRoster waits until the live sessions, oldest first, are these, each as agent:status.
func awaitRoster(f *rig.Fleet, want string) (sessions []wire.Session) {
	f.T.Helper()
	rig.Eventually(f.T, "the roster is "+want, func() error {
		sessions = rig.Must(f.View(f.T.Context()))(f.T).Sessions()
		var got []string
		for _, session := range sessions {
			got = append(got, fmt.Sprintf("%s:%s", session.Agent, session.Status))
		}
		if strings.Join(got, " ") != want {
			return fmt.Errorf("it is %v", got)
		}
		return nil
	})
	return sessions
}

func awaitLeases(f *rig.Fleet, count int) {
	f.T.Helper()
	rig.Eventually(f.T, fmt.Sprint("the leases number ", count), func() error {
		if leases := rig.Must(f.View(f.T.Context()))(f.T).Leases(); len(leases) != count {
			return fmt.Errorf("there are %+v", leases)
		}
		return nil
	})
}

// tell sends a message that needs no answer, and returns a function that gives its state.
func tell(f *rig.Fleet, to wire.Agent, text string) (state func() string) {
	id := rig.Must(f.Mail("").Send(f.T.Context(), wire.Draft{To: to, Text: text, FYI: true}))(f.T).Message.ID
	return func() string { return string(rig.Must(f.Mail("").Show(f.T.Context(), id.Ref()))(f.T).Message.State) }
}

func unwritten(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Stat(path); err == nil {
		t.Fatalf("%s was written", path)
	}
}

// eachProgram runs a test with each of the two, which is set up for daily use in a new repository.
func eachProgram(t *testing.T, test func(t *testing.T, f *rig.Fleet, u *user, dir, program string)) {
	t.Parallel()
	for _, program := range []string{"claude", "codex"} {
		t.Run(program, func(t *testing.T) {
			f, dir := start(t), repository(t)[0]
			u := newUser(f, t, dir)
			u.setUp(dir, program, "--leases", "worktree")
			test(t, f, u, dir, program)
		})
	}
}
