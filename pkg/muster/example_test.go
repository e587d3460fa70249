package muster_test

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

// must keeps the examples short. A real program handles its errors.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// connect stands in for `muster up` and muster.Connect(ctx, muster.Config{}).
func connect(ctx context.Context) (client *muster.Client, stop func()) {
	data := must(os.MkdirTemp("", "muster-example"))
	hosted := must(mesh.Start(mesh.Config{Data: data, Listen: "127.0.0.1:0"}))
	client = must(muster.Connect(ctx, muster.Config{Server: hosted.URL(), Fleet: wire.DefaultFleet}))
	return client, func() {
		client.Close()
		must(0, errors.Join(hosted.Stop(), os.RemoveAll(data)))
	}
}

func ExampleSession_Acquire() {
	ctx := context.Background()
	client, stop := connect(ctx)
	defer stop()
	alice := must(client.Open(ctx, muster.SessionConfig{Agent: "alice"}))
	bob := must(client.Open(ctx, muster.SessionConfig{Agent: "bob"}))

	lease := must(alice.Acquire(ctx, "deploy/prod"))
	_, err := bob.Acquire(ctx, "deploy")
	if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.Code == muster.ErrHeld {
		fmt.Println("held by", refusal.Holder.Lease.Agent)
	}

	must(0, alice.Close(ctx))
	fmt.Println("alice's lease:", context.Cause(lease.Context()))
	fmt.Println("bob's fence is higher:", must(bob.Acquire(ctx, "deploy")).Fence() > lease.Fence())
	// Output:
	// held by alice
	// alice's lease: closed by its owner
	// bob's fence is higher: true
}

// A record tells the next holder where to start.
func ExampleLease_Put() {
	ctx := context.Background()
	client, stop := connect(ctx)
	defer stop()

	first := must(client.Open(ctx, muster.SessionConfig{Agent: "importer"}))
	lease := must(first.Await(ctx, "import"))
	must(lease.Put(ctx, muster.Write{Resource: "import/progress", Value: []byte(`{"row":500}`)}))
	must(client.Kill(ctx, wire.KillRequest{Session: first.ID()}))

	second := must(client.Open(ctx, muster.SessionConfig{Agent: "importer"}))
	must(second.Await(ctx, "import"))
	fmt.Println("resume from", string(must(client.Record(ctx, "import/progress")).Value))

	_, err := lease.Put(ctx, muster.Write{Resource: "import/progress", Value: []byte(`{"row":501}`)})
	fmt.Println("the old holder is refused:", errors.Is(err, muster.ErrNotLive))
	// Output:
	// resume from {"row":500}
	// the old holder is refused: true
}

func ExampleClient_Watch() {
	ctx := context.Background()
	client, stop := connect(ctx)
	defer stop()
	alice := must(client.Open(ctx, muster.SessionConfig{Agent: "alice"}))

	for view, err := range client.Watch(ctx) {
		if must(view, err).Reset {
			fmt.Println(len(view.Sessions()), "live")
			must(0, alice.Close(ctx))
		}
		if _, live := view.Session(alice.ID()); !live {
			fmt.Println("alice has left")
			break
		}
	}
	// Output:
	// 1 live
	// alice has left
}

// The second worker gets the first one's handoff, and does not repeat its action.
func ExampleSession_Work() {
	ctx := context.Background()
	client, stop := connect(ctx)
	defer stop()
	must(client.AddItem(ctx, wire.AdminAddRequest{ItemSpec: wire.ItemSpec{Title: "Release v2", Key: "release-v2"}}))
	publish := muster.Action{Key: "publish", Do: func(context.Context) (string, error) {
		fmt.Println("publishing")
		return "build 17", nil
	}}

	first := must(client.Open(ctx, muster.SessionConfig{Agent: "releaser"}))
	attempt := must(first.Take(ctx, ""))
	must(attempt.Effect(ctx, publish))
	must(attempt.Note(ctx, wire.Note{Next: new("announce it")}))
	must(client.Kill(ctx, wire.KillRequest{Session: first.ID()}))

	second := must(client.Open(ctx, muster.SessionConfig{Agent: "releaser"}))
	working, enough := context.WithCancel(ctx)
	_ = second.Work(working, "", func(ctx context.Context, a *muster.Attempt) error {
		defer enough()
		effect, err := a.Effect(ctx, publish)
		fmt.Println("receipt:", effect.Receipt+"; next:", a.Info().Handoff.Next)
		return err
	})
	fmt.Println(must(client.Item(ctx, "release-v2")).Item.State)
	// Output:
	// publishing
	// receipt: build 17; next: announce it
	// done
}
