package mesh

import (
	"context"
	"testing"
	"time"

	"github.com/muster/muster/pkg/wire/endpoints"
)

func TestEveryEndpointInTheTableAnswersOnceTheMeshIsReady(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	m, err := Start(Config{Data: t.TempDir(), Listen: "127.0.0.1:0"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := m.Stop(); err != nil {
			t.Error(err)
		}
	})
	if err := m.Ready(ctx); err != nil {
		t.Fatal(err)
	}
	for _, e := range endpoints.All() {
		if err := m.knock(ctx, e.Name); err != nil {
			t.Errorf("%s does not serve %s: %v", e.Service, e.Name, err)
		}
	}
	if m.knock(ctx, "query.tide") == nil {
		t.Error("an endpoint that nobody serves answered")
	}
}
