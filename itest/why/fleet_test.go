package why

import (
	"cmp"
	"regexp"
	"testing"
	"time"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

func TestMain(m *testing.M) { rig.Main(m) }

// fleet is one whose sessions outlast the test without a beat.
type fleet struct{ *rig.Fleet }

func start(t testing.TB, options ...mustertest.Option) *fleet {
	t.Helper()
	return &fleet{rig.Start(t, append(options, rig.NoBeats)...)}
}

// add gives each item its key as its title. The key is "it" by default.
func (f *fleet) add(specs ...wire.ItemSpec) {
	f.T.Helper()
	for _, spec := range specs {
		spec.Key = cmp.Or(spec.Key, "it")
		spec.Title = spec.Key
		rig.Must(f.AddItem(f.Ctx, wire.AdminAddRequest{ItemSpec: spec}))(f.T)
	}
}

// begin adds an item, and has a new session of alice's take it.
func (f *fleet) begin(spec wire.ItemSpec) *muster.Attempt {
	f.T.Helper()
	f.add(spec)
	return rig.Must(f.Session("alice").Take(f.Ctx, spec.Queue))(f.T)
}

// idleWorker has a new session ask the default queue once, and find nothing.
func (f *fleet) idleWorker(agent wire.Agent) {
	f.T.Helper()
	take := &wire.TakeRequest{Acting: wire.Acting{Session: f.Session(agent).ID()}}
	rig.SameJSON(f.T, "the item", rig.Must(rig.Ask[wire.TakeReply](f.Fleet, agent, wire.WorkTake, take))(f.T).Item, nil)
}

func (f *fleet) holder(agent wire.Agent, kind wire.Sharing, resource wire.Resource) *muster.Session {
	f.T.Helper()
	s := f.Session(agent)
	rig.Must(s.AcquireAs(f.Ctx, kind, resource))(f.T)
	return s
}

// queueUp returns once the session has its place in line.
func (f *fleet) queueUp(s *muster.Session, resources ...wire.Resource) {
	f.T.Helper()
	go func() { _, _ = s.Await(f.T.Context(), resources...) }()
	rig.Until(f.T, "it is in line", func() bool {
		return f.why(wire.WhyRequest{Agent: s.Agent()}).Chain[0].Resource != ""
	})
}

// await has the session wait for an item until the test ends.
func (f *fleet) await(s *muster.Session, item wire.ItemRef) {
	go func() { _, _ = s.AwaitItem(f.T.Context(), item) }()
}

// restore replaces the fleet with one that began its life from a backup of it.
func (f *fleet) restore() {
	file, data := f.T.TempDir()+"/fleet.backup", f.T.TempDir()
	rig.Must(mesh.Backup(f.Ctx, mesh.Config{Server: f.URL}, file))(f.T)
	rig.Must(mesh.Restore(f.Ctx, mesh.Config{Data: data}, file, mesh.RestoreOptions{}))(f.T)
	*f = *start(f.T, func(c *mesh.Config) { c.Data = data })
}

func (f *fleet) why(request wire.WhyRequest) wire.Why {
	f.T.Helper()
	return rig.Must(f.Why(f.Ctx, request))(f.T)
}

// sh takes a line as a person pastes it.
func (f *fleet) sh() rig.Shell { return f.Shell().Program("sh").Args("-c").With(binary.OnPath()) }

// losePatience has the mesh raise the alarms about what waits for a person.
func (f *fleet) losePatience() {
	f.T.Helper()
	f.Clock.Step(14 * time.Minute)
	change := wire.SettingsChange{Patience: new(wire.ToMillis(10 * time.Minute))}
	rig.Must(f.ChangeSettings(f.Ctx, wire.SettingsRequest{SettingsChange: change}))(f.T)
}

// hint waits for an alarm, and returns the command that `muster alarms` shows with it.
func (f *fleet) hint(kind wire.AlarmKind) string {
	f.T.Helper()
	f.AwaitAlarm(kind)
	alarms := f.Shell().OK("alarms")
	match := regexp.MustCompile(string(kind) + `.*see: (muster why .*)`).FindStringSubmatch(alarms)
	if match == nil {
		f.T.Fatalf("the alarm %s does not point to muster why:\n%s", kind, alarms)
	}
	return match[1]
}
