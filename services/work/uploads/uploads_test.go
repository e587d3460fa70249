package uploads

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/muster/muster/pkg/wire"
)

func TestOneAgentsUnfinishedImportsLeaveRoomForAnothers(t *testing.T) {
	var shelf Pending
	var now time.Time
	put := func(agent wire.Agent, batch int) error {
		_, err := shelf.Put(agent, &wire.Import{Batch: fmt.Sprint(batch), More: true}, now)
		return err
	}
	held := 0
	for held < 10_000 && put("mallory", held) == nil {
		held++
	}
	if err := put("mallory", held); !errors.Is(err, wire.CodeOverloaded) || put("bob", 0) != nil {
		t.Fatalf("after %d of one agent's, its next gave %v, and another's %v", held, err, put("bob", 0))
	}
	shelf.Clear(now.Add(keep))
	if shelf.bytes != 0 || len(shelf.byAgent) != 0 {
		t.Errorf("%d bytes of %d agents are left", shelf.bytes, len(shelf.byAgent))
	}
}
