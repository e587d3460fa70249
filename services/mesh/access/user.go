package access

import (
	"fmt"

	"github.com/nats-io/jwt/v2"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/silence"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/endpoints"
	"github.com/muster/muster/pkg/wire/link"
)

// Kind is what a credential is for.
type Kind = wire.UserKind

// The kinds.
const (
	Agent    = wire.UserAgent
	Viewer   = wire.UserViewer
	Operator = wire.UserOperator
	Service  = wire.UserService
)

// User is whom a credential is for.
type User struct {
	Fleet wire.Fleet `json:"fleet"`
	Kind  Kind       `json:"kind"`
	// Agent is set for that kind alone.
	Agent wire.Agent `json:"agent,omitzero"`
}

func (u User) String() string { return u.InFleet().String() }

// InFleet returns it without its fleet.
func (u User) InFleet() wire.TokenUser { return wire.TokenUser{Kind: u.Kind, Agent: u.Agent} }

// Inbox returns the prefix of the subjects on which it gets replies.
func (u User) Inbox() string {
	if u.Kind == Agent {
		return link.Inbox(u.Fleet, string(u.Agent))
	}
	return link.Inbox(u.Fleet, "_"+string(u.Kind)) // No agent's name starts so.
}

// Permissions returns all that it may publish and subscribe to.
//
// Nobody but a service hears a request, since that would show whose inbox is where.
// An agent and a viewer reach no subject that JetStream or `nats micro` answers,
// since those publish to any reply subject that they are given.
func (u User) Permissions() jwt.Permissions {
	in := func(subject string) string { return fmt.Sprintf("muster.%s.%s", u.Fleet, subject) }
	var p jwt.Permissions
	p.Sub.Allow.Add(u.Inbox() + ".>")
	switch u.Kind {
	case Agent:
		p.Pub.Allow.Add(endpoints.Subjects(endpoints.Agents, u.Fleet, u.Agent)...)
		p.Sub.Allow.Add(u.Fleet.EventSubject(u.Agent, ">"), u.Fleet.RetiringSubject(u.Agent, ">"))
	case Viewer:
		p.Pub.Allow.Add(endpoints.Subjects(endpoints.Viewers, u.Fleet, "*")...)
		p.Sub.Allow.Add(in("event.>"))
	case Operator:
		p.Pub.Allow.Add(endpoints.Subjects(endpoints.Operators, u.Fleet, "*")...)
		p.Pub.Allow.Add("$SRV.>", "$JS.API.STREAM.NAMES", "$JS.API.STREAM.LIST")
		p.Pub.Allow.Add(u.streams(false)...)
		// With _INBOX, the nats CLI needs no prefix.
		p.Sub.Allow.Add(in("event.>"), u.Fleet.RetiringSubject("*", ">"), "_INBOX.>")
	case Service:
		p.Pub.Allow.Add(in(">"), "_INBOX.>", link.Inbox(u.Fleet, ">"),
			"$KV."+u.Fleet.SessionsBucket()+".>", "$O."+ledger.Store{Fleet: u.Fleet}.CheckpointBucket()+".>")
		p.Pub.Allow.Add(u.streams(true)...)
		p.Pub.Allow.Add("$JS.API.STREAM.*."+u.Fleet.OutputStream(), "$JS.API.STREAM.MSG.GET."+u.Fleet.OutputStream())
		p.Sub.Allow.Add(in(">"), "$SRV.>")
	}
	return p
}

// streams returns the part of JetStream's API that reads, or also manages, the fleet's own streams.
func (u User) streams(manage bool) []string {
	subjects := []string{"$JS.API.INFO"}
	for _, name := range append(storedStreams(u.Fleet), silence.StreamName(u.Fleet), "KV_"+u.Fleet.SessionsBucket()) {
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

// storedStreams names the streams of a fleet's data.
func storedStreams(fleet wire.Fleet) []string {
	return []string{fleet.LedgerStream(), "OBJ_" + ledger.Store{Fleet: fleet}.CheckpointBucket()}
}
