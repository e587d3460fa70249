package access

import (
	"fmt"
	"strings"

	"github.com/nats-io/jwt/v2"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/silence"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// Kind is what a credential is for.
type Kind string

// The kinds.
const (
	Agent    Kind = "agent"
	Viewer   Kind = "viewer"
	Operator Kind = "operator"
	Service  Kind = "service"
)

// Holder is whom a credential is for.
type Holder struct {
	Fleet wire.Fleet `json:"fleet"`
	Kind  Kind       `json:"kind"`
	// Agent is set for that kind alone.
	Agent wire.Agent `json:"agent,omitzero"`
}

func (h Holder) String() string { return strings.TrimSpace(string(h.Kind) + " " + string(h.Agent)) }

// Inbox returns the prefix of the subjects on which it gets replies.
func (h Holder) Inbox() string {
	if h.Kind == Agent {
		return link.Inbox(h.Fleet, string(h.Agent))
	}
	return link.Inbox(h.Fleet, "_"+string(h.Kind)) // No agent's name starts so.
}

// Permissions returns all that it may publish and subscribe to.
//
// Nobody but a service hears a request, since that would show whose inbox is where.
// An agent and a viewer reach no subject that JetStream or `nats micro` answers,
// since those publish to any reply subject that they are given.
func (h Holder) Permissions() jwt.Permissions {
	in := func(subject string) string { return fmt.Sprintf("muster.%s.%s", h.Fleet, subject) }
	var p jwt.Permissions
	p.Sub.Allow.Add(h.Inbox() + ".>")
	switch h.Kind {
	case Agent:
		p.Pub.Allow.Add(in("agent."+string(h.Agent)+".>"), in("query.>"))
		p.Sub.Allow.Add(in("event."+string(h.Agent)+".>"), in("agent."+string(h.Agent)+".session.retiring.>"))
	case Viewer:
		p.Pub.Allow.Add(in("query.>"))
		p.Sub.Allow.Add(in("event.>"))
	case Operator: // A backup needs the barrier.
		p.Pub.Allow.Add(in("agent.>"), in("query.>"), in("admin.>"), in(string(role.Barrier)), "$SRV.>", "$JS.API.STREAM.NAMES", "$JS.API.STREAM.LIST")
		p.Pub.Allow.Add(h.streams(false)...)
		p.Sub.Allow.Add(in("event.>"), in("agent.*.session.retiring.>"), "_INBOX.>") // The nats CLI then needs no prefix.
	case Service:
		p.Pub.Allow.Add(in(">"), "_INBOX.>", link.Inbox(h.Fleet, ">"), "$KV."+h.Fleet.SessionsBucket()+".>", "$O."+ledger.Store{Fleet: h.Fleet}.CheckpointBucket()+".>")
		p.Pub.Allow.Add(h.streams(true)...)
		p.Sub.Allow.Add(in(">"), "$SRV.>")
	}
	return p
}

// streams returns the part of JetStream's API that reads, or also manages, the fleet's own streams.
func (h Holder) streams(manage bool) []string {
	subjects := []string{"$JS.API.INFO"}
	for _, name := range append(storedStreams(h.Fleet), silence.StreamName(h.Fleet), "KV_"+h.Fleet.SessionsBucket()) {
		stream := "$JS.API.STREAM.INFO."
		if manage {
			stream = "$JS.API.STREAM.*."
		}
		subjects = append(subjects, stream+name, "$JS.API.STREAM.MSG.GET."+name, "$JS.API.DIRECT.GET."+name,
			"$JS.API.CONSUMER.*."+name, "$JS.API.CONSUMER.MSG.NEXT."+name+".>",
			// A JWT must fit in a server's control line, so these two stand for six. The first is $JS.ACK
			// and $JS.FC. The second is those under js_ack_fc_v2, and the rest of DIRECT.GET and CONSUMER.
			"$JS.*."+name+".>", "$JS.*.*.*."+name+".>")
	}
	return subjects
}

// storedStreams names those of a fleet's streams that are on disk.
func storedStreams(fleet wire.Fleet) []string {
	return []string{fleet.LedgerStream(), "OBJ_" + ledger.Store{Fleet: fleet}.CheckpointBucket()}
}
