package work

import (
	"context"
	"fmt"
	"testing"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestManyItemsAreAddedTakenAndCompleted(t *testing.T) {
	t.Parallel()
	client := mustertest.Start(t).Client(t)
	specs := make([]wire.ItemSpec, 2000)
	for i := range specs {
		specs[i] = wire.ItemSpec{Title: "item", Key: fmt.Sprint("k", i), Body: fmt.Sprintf("%0200d", i)}
		if i%100 > 0 {
			specs[i].After = []wire.ItemRef{wire.ItemRef(specs[i-1].Key)}
		}
	}
	added, err := client.AddItems(t.Context(), wire.Order{}, specs...)
	if err != nil || len(added.IDs) != len(specs) {
		t.Fatalf("added %d: %v", len(added.IDs), err)
	}
	seen := make(chan string, len(specs))
	for range 20 {
		session, err := client.Open(t.Context(), muster.SessionConfig{Agent: "worker"})
		if err != nil {
			t.Fatal(err)
		}
		go session.Work(t.Context(), "", func(ctx context.Context, a *muster.Attempt) error { //nolint:errcheck // It ends with the test.
			_, err := a.Complete(ctx, "ok")
			seen <- fmt.Sprint(a.Info().Item.Body, err)
			return err
		})
	}
	bodies := map[string]bool{}
	for range specs {
		bodies[<-seen] = true
	}
	status, err := client.Status(t.Context())
	if err != nil || status.Work != (wire.WorkCounts{Done: len(specs)}) || len(bodies) != len(specs) {
		t.Errorf("%d bodies were seen, and the counts are %+v (%v)", len(bodies), status.Work, err)
	}
}
