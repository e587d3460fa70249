//go:build unix

package notify

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

// endWindows ends every dedupe window, by making it short.
func (f *fleet) endWindows() {
	change := wire.SettingsChange{AlarmDedupe: new(wire.Millis(1))}
	rig.Must(f.ChangeSettings(f.T.Context(), wire.SettingsRequest{SettingsChange: change}))(f.T)
}

func (f *fleet) heldBack() []wire.HeldBack {
	return rig.Must(f.Alarms(f.T.Context(), wire.AlarmsRequest{}))(f.T).HeldBack
}

func TestItemsThatAWindowHeldBackAreToldByNameWhenItEndsAcrossRestarts(t *testing.T) {
	t.Parallel()
	ops := newReceiver(t, nil)
	f := start(t, ops.as("ops"))
	titles := []string{"first", "second", "third"}
	for _, title := range titles {
		spec := wire.ItemSpec{Title: title, MaxFailures: new(1)}
		rig.Must(f.AddItem(t.Context(), wire.AdminAddRequest{ItemSpec: spec}))(t)
	}
	worker := rig.Must(f.Open(t.Context(), muster.SessionConfig{Agent: "ci"}))(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() {
		_ = worker.Work(ctx, "", func(context.Context, *muster.Attempt) error { return errors.New("no") })
	}()
	rig.Until(t, "all have failed", func() bool { return f.status().Work.Failed == 3 })
	stop()
	log := expect(t, 0, "alarm.suppressed", "log", "--server", f.URL)
	for _, title := range titles {
		rig.Same(t, "alarms that name "+title, strings.Count(log, `"`+title+`": attempt 1 failed`), 1)
	}
	f.awaitDelivered("ops")

	f.Mesh.Restart(t)
	f.Mesh.StopService(t, wire.ServiceNotify)
	f.endWindows()
	rig.Until(t, "the window is summarized", func() bool { return len(f.heldBack()) == 1 })
	f.Mesh.StartService(t, wire.ServiceNotify)
	told := ops.nth(2)
	rig.Same(t, "type", told.Type, wire.NotificationHeldBack)
	rig.Same(t, "alarms and repeats", []int{told.Data.Count, told.Data.Repeats}, []int{0, 2})
	rig.Same(t, "what is sent", told.Data.HeldBack, f.heldBack())
	schema := rig.Must(jsonschema.NewCompiler().Compile("../../schemas/notify.json#/$defs/notification"))(t)
	rig.Check(t, schema.Validate(rig.Must(jsonschema.UnmarshalJSON(strings.NewReader(told.body)))(t)))
	expect(t, 0, "work_failed: 2 held back: item ", "log", "--server", f.URL)
	expect(t, 0, "", "verify", "--server", f.URL)
	f.awaitDelivered("ops")

	f.Mesh.Stop(t) // A backup is written as a checkpoint is.
	file, data := filepath.Join(t.TempDir(), "backup"), mesh.Config{Data: f.config.Data}
	rig.Must(mesh.Backup(t.Context(), data, file))(t)
	rig.Must(mesh.Restore(t.Context(), data, file, mesh.RestoreOptions{Force: true}))(t)
	f.Mesh.Restart(t)
	rig.Same(t, "summaries after a restore", f.heldBack(), told.Data.HeldBack)
	listed := expect(t, 0, "HELD BACK", "alarms", "--server", f.URL)
	for _, title := range titles {
		rig.Same(t, "lines that name "+title, strings.Count(listed, `"`+title+`": attempt 1 failed`), 1)
	}
	f.fail("last")
	rig.Same(t, "the next notification", []int{ops.nth(3).Data.Count, ops.nth(3).Data.Repeats}, []int{1, 0})
}

func TestMuteCountsWhatAWindowHeldBack(t *testing.T) {
	t.Parallel()
	ops := newReceiver(t, nil)
	f := start(t, ops.as("ops"))
	expect(t, 0, "Muted", "mute", "1h", "--server", f.URL)
	for range 3 {
		f.fail("ci")
	}
	f.endWindows()
	rig.Until(t, "the window is summarized", func() bool { return len(f.heldBack()) == 1 })
	expect(t, 0, "Lifted", "unmute", "--server", f.URL)
	rig.Same(t, "muted and repeats", []int{ops.nth(1).Data.Muted, ops.nth(1).Data.Repeats}, []int{3, 0})
}
