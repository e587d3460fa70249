package ledger

import (
	"encoding/json"
	"reflect"

	"github.com/muster/muster/pkg/wire"
)

// kinds has every kind of state. They are loaded and restored in this order, so each follows those that it refers to.
var kinds = []*Kind{
	kind[wire.Settings](wire.KindSettings, wire.ServiceLeases, Kept, Custom),
	kind[Restore](KindRestore, wire.ServiceLeases, Dropped, ByKey),
	kind[wire.Role](wire.KindRole, wire.ServiceLeases, Dropped, "$Service on $Instance"),
	kind[wire.Identity](wire.KindAgent, wire.ServiceLeases, Kept, Custom),
	kind[wire.Session](wire.KindSession, wire.ServiceLeases, Ended, Custom),
	kind[wire.Lease](wire.KindLease, wire.ServiceLeases, Dropped, "$Resources (fence $Fence)"),
	kind[wire.Claim](wire.KindClaim, wire.ServiceLeases, Kept, "$Resource"),
	kind[wire.Record](wire.KindRecord, wire.ServiceLeases, Kept, "$Resource (version $Version)"),
	kind[wire.Alarm](wire.KindAlarm, wire.ServiceLeases, KeptWithHistory, Custom),
	kind[wire.Token](wire.KindToken, wire.ServiceLeases, Dropped, "$ID for $User"), // Or a revoked one could return.
	kind[private]("sample", wire.ServiceLeases, Kept, ByKey),
	kind[private]("bar", wire.ServiceLeases, Kept, ByKey),
	kind[Checkpoint](KindCheckpoint, wire.ServiceLeases, Dropped, ByKey),
	kind[Trim](KindTrim, wire.ServiceLeases, Dropped, ByKey),
	kind[RefusedCommit](KindRefusal, wire.ServiceLeases, Dropped, "$Key"),
	kind[struct{}](KindRequest, wire.ServiceLeases, Dropped, ByKey),

	kind[wire.Edge](wire.KindEdge, wire.ServiceEdges, Dropped, "$Kind $From -> $To"),

	kind[wire.Item](wire.KindItem, wire.ServiceWork, Kept, Custom),
	kind[wire.ItemBody](wire.KindBody, wire.ServiceWork, Kept, Custom),
	kind[wire.Handoff](wire.KindHandoff, wire.ServiceWork, Kept, Custom),
	kind[wire.Effect](wire.KindEffect, wire.ServiceWork, Kept, Custom),
	kind[wire.Monitor](wire.KindMonitor, wire.ServiceWork, Kept, Custom),
	kind[wire.Budget](wire.KindBudget, wire.ServiceWork, Kept, "$Agent has spent $Spent of $Units"),
	kind[wire.Spend](wire.KindSpend, wire.ServiceWork, Kept, "$Item $Units for $Key"),
	kind[wire.QueuePolicy](wire.KindQueue, wire.ServiceWork, Kept, Custom),
	kind[wire.Signal](wire.KindSignal, wire.ServiceWork, Kept, "$Target $Observation"),
	kind[wire.Template](wire.KindTemplate, wire.ServiceWork, Kept, "$Name"),
	kind[wire.Schedule](wire.KindSchedule, wire.ServiceWork, KeptPaused, Custom),
	kind[wire.Expectation](wire.KindExpectation, wire.ServiceWork, Kept, Custom),
	kind[wire.Lineup](wire.KindLineup, wire.ServiceWork, Kept, "$Name $Members"),
	kind[wire.Applied](wire.KindApply, wire.ServiceWork, Kept, "$Owner ($Differences changed)"),
	kind[private]("undo", wire.ServiceWork, Kept, ByKey),
	kind[private]("listened", wire.ServiceWork, Kept, ByKey),
	kind[private]("standing", wire.ServiceWork, Kept, ByKey),
	kind[private]("intake", wire.ServiceWork, Kept, ByKey),

	kind[wire.MessageText](wire.KindText, wire.ServiceInbox, Kept, ByKey),
	kind[wire.Message](wire.KindMessage, wire.ServiceInbox, Kept, Custom),
	kind[wire.ChannelState](wire.KindChannel, wire.ServiceInbox, Kept, "$Name"),
	kind[wire.PostHeader](wire.KindPost, wire.ServiceInbox, Kept, Custom),
	kind[wire.Member](wire.KindMember, wire.ServiceInbox, Kept, "$Agent in $Channel, after post $Place"),

	kind[wire.Mute](wire.KindMute, wire.ServiceNotify, Kept, ByKey),
	kind[Outbox](KindWebhook, wire.ServiceNotify, Kept, Custom),
	kind[wire.TestReply](KindProbe, wire.ServiceNotify, Dropped, ByKey),
}

// Kind is a line of the table of kinds.
type Kind struct {
	Name wire.Kind
	// State is the type of each key's state. That of a private kind is raw JSON until its owner calls [Private].
	State reflect.Type
	// Owner alone may commit keys of the kind. Other roles change those of leases only by asking it.
	Owner   wire.Service
	Restore RestoreRule
	Reads   Reading
}

// RestoreRule says what a restore does with the live keys of a kind.
type RestoreRule string

// The rules of a restore. A kind that this version does not know is kept.
const (
	Kept            RestoreRule = "kept"
	KeptWithHistory RestoreRule = "kept, with its recent facts"
	KeptPaused      RestoreRule = "kept, and paused"
	Ended           RestoreRule = "ended as killed"
	Dropped         RestoreRule = "dropped"
)

// Reading is how the log shows a fact. Each $Name in it stands for that field of the state.
type Reading string

// The readings that name no field.
const (
	ByKey  Reading = "its key"
	Custom Reading = "a function of the log's own"
)

// private stands in the table for a type that only the kind's owner knows.
type private = json.RawMessage

func kind[State any](name wire.Kind, owner wire.Service, restore RestoreRule, reads Reading) *Kind {
	return &Kind{Name: name, State: reflect.TypeFor[State](), Owner: owner, Restore: restore, Reads: reads}
}

var kindsByName = func() map[wire.Kind]*Kind {
	byName := make(map[wire.Kind]*Kind, len(kinds))
	for _, k := range kinds {
		byName[k.Name] = k
	}
	return byName
}()

// Private gives a private kind its type, and returns its name. Its owner calls it once, to set a package variable.
func Private[State any](name wire.Kind) wire.Kind {
	k := kindsByName[name]
	if k == nil || k.State != reflect.TypeFor[private]() {
		panic("the table of kinds has no private kind without a type that is named " + name)
	}
	k.State = reflect.TypeFor[State]()
	return name
}

// Kinds returns the table, in order. It must not be changed.
func Kinds() []*Kind { return kinds }

// KindsOf returns the kinds that a service owns, in order.
func KindsOf(owner wire.Service) (names []wire.Kind) {
	for _, k := range kinds {
		if k.Owner == owner {
			names = append(names, k.Name)
		}
	}
	return names
}

// KindOf returns a key's line of the table, or nil if this version does not know its kind.
func KindOf(key wire.Key) *Kind { return kindsByName[key.Kind()] }

// newState returns what to decode a key's state into.
func newState(key wire.Key) any {
	switch k := KindOf(key); {
	case k == nil:
		return new(json.RawMessage)
	case k.Name == wire.KindSettings:
		return new(wire.DefaultSettings()) // A setting that is newer than the fact has its default.
	default:
		return reflect.New(k.State).Interface()
	}
}
