package rig

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
)

// AwaitReplicas waits until every stream has three that are current. Until then, NATS may not outlive a server's loss.
func (c Cluster) AwaitReplicas(t testing.TB) {
	t.Helper()
	js, err := jetstream.New(Dial(t, c.URLs()))
	Check(t, err)
	Eventually(t, "every stream has three current replicas", func() error {
		streams := js.ListStreams(Context(t))
		var behind []error
		for info := range streams.Info() {
			if on := info.Cluster; on == nil || on.Leader == "" || len(on.Replicas) != 2 ||
				slices.ContainsFunc(on.Replicas, func(p *jetstream.PeerInfo) bool { return !p.Current }) {
				behind = append(behind, fmt.Errorf("%s has %+v", info.Config.Name, on))
			}
		}
		return errors.Join(append(behind, streams.Err())...)
	})
}
