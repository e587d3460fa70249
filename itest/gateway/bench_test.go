//go:build unix

package gateway

import (
	"testing"

	"github.com/nats-io/nuid"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// BenchmarkLease has one caller acquire and release a lease, on each transport of one `muster up`.
func BenchmarkLease(b *testing.B) {
	addr := rig.FreeAddr(b)
	f, a := rig.StartUp(b, "--http", addr, "--interval", "1h").Fleet(), newAPI(b, addr)
	session := a.open("alice")
	b.Run("NATS", func(b *testing.B) {
		holder := f.Session("bob")
		for b.Loop() {
			rig.Check(b, rig.Must(holder.Acquire(f.Ctx, "deploy"))(b).Release(f.Ctx))
		}
	})
	b.Run("HTTP", func(b *testing.B) {
		a.t = b
		const acquire = `{"session":%q,"request_id":%q,"resources":["deploy"]}`
		const release = `{"session":%q,"request_id":%q,"fence":%d}`
		for b.Loop() {
			lease := ok[wire.LeaseReply](b, a.post("agent/alice/lease/acquire", acquire, session, nuid.Next())).Lease
			ok[wire.LeaseReply](b, a.post("agent/alice/lease/release", release, session, nuid.Next(), lease.Fence))
		}
	})
}
