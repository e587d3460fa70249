package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/coding/codex"
	"github.com/muster/muster/services/muster/internal/coding/hook"
	"github.com/muster/muster/services/muster/internal/coding/setup"
	"github.com/muster/muster/services/muster/internal/worktree"
)

// checkHooks looks at each coding agent that this user has. It only warns, since the fleet is sound without them.
func (e *exam) checkHooks(ctx context.Context) {
	home, homeErr := os.UserHomeDir()
	dir, dirErr := os.Getwd()
	if homeErr != nil || dirErr != nil {
		return
	}
	self, _ := os.Executable() // Without it, hooks are still known by the name muster.
	user, project := setup.Options{Home: home}, setup.Options{Project: worktree.Root(dir)}
	local := setup.File{Path: filepath.Join(project.Project, ".claude", "settings.local.json")}
	for _, agent := range []struct {
		program hook.Program
		files   []setup.File
	}{
		{hook.Claude, slices.Concat(setup.Claude(user), setup.Claude(project), []setup.File{local})},
		{hook.Codex, slices.Concat(setup.Codex(user), setup.Codex(project))},
	} {
		found, err := setup.Inspect(agent.files, self)
		_, unused := os.Stat(filepath.Dir(agent.files[0].Path))
		if unused != nil && err == nil && len(found.Hooked) == 0 && !found.Served {
			continue
		}
		verdict, detail, mend := Warning, fmt.Sprint(err), "mend that file"
		if err == nil {
			verdict, detail, mend = judgeInstallation(agent.program, found)
		}
		if verdict == OK && agent.program == hook.Codex {
			verdict, detail, mend = e.judgeTrust(ctx, dir, self)
		}
		if verdict == OK {
			verdict, detail, mend = judgeFiring(agent.program, found, hook.Fired(agent.program, dir))
		}
		e.found(Hooks, verdict, string(agent.program)+": "+detail, mend)
	}
}

func judgeInstallation(program hook.Program, found setup.Installation) (_ Verdict, detail, mend string) {
	install := fmt.Sprintf("run: muster setup %s --leases worktree --write", program)
	again := fmt.Sprintf("run muster setup %s --write again, with the flags that you gave it before", program)
	switch {
	case len(found.Hooked) == 0 && !found.Served:
		return Skipped, "Muster is not set up", "to have it join the fleet, " + install
	case len(found.Hooked) == 0:
		return Warning, "it has Muster's tools, but its hooks are not installed, so no edit is leased", install
	case found.DisabledBy != "":
		return Warning, "all hooks are turned off in " + found.DisabledBy, "remove disableAllHooks from that file"
	case len(found.Missing) > 0:
		return Warning, "no hook is installed for " + strings.Join(found.Missing, ", "), again
	case !found.Served:
		return Warning, "it has Muster's hooks but not its server, so it has a session only under muster run", again
	}
	return OK, "", ""
}

func (e *exam) judgeTrust(ctx context.Context, dir, self string) (_ Verdict, detail, mend string) {
	all, err := ask(ctx, e, func(ctx context.Context) ([]codex.Hook, error) { return codex.Hooks(ctx, dir) })
	if err != nil {
		return Skipped, fmt.Sprintf("the hooks are installed, but it did not say whether they are trusted: %v", err),
			"put codex on the PATH, or look in its /hooks"
	}
	ours := slices.DeleteFunc(all.reply, func(h codex.Hook) bool { return !setup.IsHook(h.Command, self) })
	switch {
	case len(ours) == 0:
		return Warning, "the hooks are installed, but it does not read them here",
			"start codex here and trust the folder, and see that features.hooks is not turned off"
	case slices.ContainsFunc(ours, func(h codex.Hook) bool { return !h.Runs() }):
		return Warning, "the hooks are installed but not all trusted and on, so it skips them without a word",
			"start codex here, and trust them in /hooks"
	}
	return OK, "", ""
}

func judgeFiring(program hook.Program, found setup.Installation, fired time.Time) (_ Verdict, detail, mend string) {
	installed := "the hooks in " + strings.Join(found.Hooked, " and ")
	if fired.Before(found.Changed) {
		return Warning, installed + " have not been seen to fire in this worktree since that was written",
			fmt.Sprintf("start %s here and enter a prompt; if this stays, look in its /hooks", program)
	}
	ago := units.Duration(time.Since(fired).Round(time.Second))
	return OK, fmt.Sprintf("%s last fired in this worktree %s ago", installed, ago), ""
}
