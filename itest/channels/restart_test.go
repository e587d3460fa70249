//go:build unix

package channels

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

func (f *fleet) keepHistory(age wire.Millis) {
	f.T.Helper()
	rig.Must(f.ChangeSettings(f.Ctx, wire.SettingsRequest{SettingsChange: wire.SettingsChange{HistoryAge: &age}}))(f.T)
}

func TestChannelsAndOperatorMailComeThroughCheckpointsARestartAndARestore(t *testing.T) {
	f := start(t)
	const file = "name = 'shop'\n[channel.team]\nmembers = ['bob']"
	f.applying(file).OK()
	bob, spilled := f.Session("bob"), strings.Repeat("long ", 1000)
	f.post(f.operator, "read")
	f.drain(bob)
	f.post(f.operator, "given", spilled)
	f.peek(bob, wire.UnreadQuery{Limit: 1, WhileLive: true})
	asked := rig.Must(bob.Mail().Send(f.Ctx, wire.Draft{ToOperator: true, Text: "May I?"}))(t).Message.ID
	f.keepHistory(1000)
	rig.Until(t, "the frames that held the texts are trimmed", func() bool {
		return len(f.Facts(ledger.FactLedgerTrimmed)) > 0 && len(f.Facts(wire.FactPostWritten)) == 0
	})
	f.keepHistory(wire.DefaultSettings().HistoryAge)
	f.Mesh.Restart(t)
	f.wantTexts("after the restart", rig.Must(f.operator.Read(f.Ctx, wire.PostsQuery{Channel: team}))(t).Posts,
		"read", "given", spilled)

	backup, config := filepath.Join(t.TempDir(), "backup"), mesh.Config{Data: t.TempDir(), Listen: "127.0.0.1:0"}
	rig.Must(mesh.Backup(f.Ctx, mesh.Config{Server: f.URL}, backup))(t)
	rig.Must(mesh.Restore(f.Ctx, config, backup, mesh.RestoreOptions{}))(t)
	restored := rig.Must(mesh.Start(config))(t)
	defer func() { rig.Check(t, restored.Stop()) }()
	g := on(rig.Join(t, restored.URL(), wire.DefaultFleet))
	rig.Same(t, "the next number", g.post(g.operator, "new").Post.Number, 4)
	g.wantTexts("after the restore", g.drain(g.Session("bob")).Posts, "given again", spilled, "new")
	g.applying(file).OK("--check")
	rig.Same(t, "standing alarms", g.standingAlarms(), 1)
	rig.Must(g.Mail("").Close(g.Ctx, asked.Ref()))(t)
	rig.Same(t, "standing alarms", g.standingAlarms(), 0)
}
