package ledger

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// kinds has every kind of state. They are loaded and restored in this order, so each follows those that it refers to.
var kinds = []*Kind{
	kind[wire.Settings](wire.KindSettings, wire.ServiceLeases, Kept, Custom, news),
	kind[Restore](KindRestore, wire.ServiceLeases, Dropped, ByKey, news),
	kind[wire.Role](wire.KindRole, wire.ServiceLeases, Dropped, "$Service on $Instance", bookkeeping),
	kind[wire.Identity](wire.KindAgent, wire.ServiceLeases, Kept, Custom, news),
	kind[wire.Session](wire.KindSession, wire.ServiceLeases, Ended, Custom, news),
	kind[wire.Lease](wire.KindLease, wire.ServiceLeases, Dropped, "$Resources (fence $Fence)", news),
	kind[wire.Claim](wire.KindClaim, wire.ServiceLeases, Kept, "$Resource", news),
	kind[wire.Record](wire.KindRecord, wire.ServiceLeases, Kept, "$Resource (version $Version)", news),
	kind[Floor](KindFloor, wire.ServiceLeases, Kept, "new records start above version $Version", bookkeeping),
	kind[wire.Alarm](wire.KindAlarm, wire.ServiceLeases, KeptWithHistory, Custom, news),
	// A restore drops tokens, or a revoked one could return.
	kind[wire.Token](wire.KindToken, wire.ServiceLeases, Dropped, "$ID for $User", news),
	kind[private]("sample", wire.ServiceLeases, Kept, ByKey, bookkeeping),
	kind[private]("bar", wire.ServiceLeases, Kept, ByKey, bookkeeping),
	kind[Checkpoint](KindCheckpoint, wire.ServiceLeases, Dropped, ByKey, bookkeeping),
	kind[Trim](KindTrim, wire.ServiceLeases, Dropped, ByKey, bookkeeping),
	kind[RefusedCommit](KindRefusal, wire.ServiceLeases, Dropped, "$Key", bookkeeping),
	kind[struct{}](KindRequest, wire.ServiceLeases, Dropped, ByKey, bookkeeping),

	kind[wire.Edge](wire.KindEdge, wire.ServiceEdges, Dropped, "$Kind $From -> $To", news),

	kind[wire.Item](wire.KindItem, wire.ServiceWork, Kept, Custom, news),
	kind[wire.ItemBody](wire.KindBody, wire.ServiceWork, Kept, Custom, newsBut(wire.FactWorkForgotten)),
	kind[wire.Handoff](wire.KindHandoff, wire.ServiceWork, Kept, Custom, newsBut(wire.FactWorkForgotten)),
	kind[wire.Effect](wire.KindEffect, wire.ServiceWork, Kept, Custom, newsBut(wire.FactWorkForgotten)),
	kind[wire.Monitor](wire.KindMonitor, wire.ServiceWork, Kept, Custom, newsBut(wire.FactWorkForgotten)),
	kind[wire.Budget](wire.KindBudget, wire.ServiceWork, Kept, "$Agent has spent $Spent of $Units", news),
	kind[wire.Spend](wire.KindSpend, wire.ServiceWork, Kept, "$Item $Units for $Key", newsBut(wire.FactWorkForgotten)),
	kind[wire.QueuePolicy](wire.KindQueue, wire.ServiceWork, Kept, Custom, news),
	kind[wire.Signal](wire.KindSignal, wire.ServiceWork, Kept, "$Target $Observation", news),
	kind[wire.Template](wire.KindTemplate, wire.ServiceWork, Kept, "$Name", news),
	kind[wire.Schedule](wire.KindSchedule, wire.ServiceWork, KeptPaused, Custom, news),
	kind[wire.Expectation](wire.KindExpectation, wire.ServiceWork, Kept, Custom, news),
	kind[wire.Lineup](wire.KindLineup, wire.ServiceWork, Kept, "$Name $Members", news),
	kind[wire.Applied](wire.KindApply, wire.ServiceWork, Kept, "$Owner ($Differences changed)", news),
	kind[wire.Removal](wire.KindRemoval, wire.ServiceWork, Kept, Custom, newsBut(wire.FactRemovalEnded)),
	kind[private]("undo", wire.ServiceWork, Kept, ByKey, bookkeeping),
	kind[private]("listened", wire.ServiceWork, Kept, ByKey, bookkeeping),
	kind[private]("standing", wire.ServiceWork, Kept, ByKey, bookkeeping),
	kind[private]("intake", wire.ServiceWork, Kept, ByKey, bookkeeping),

	kind[wire.MessageText](wire.KindText, wire.ServiceInbox, Kept, ByKey, bookkeeping),
	kind[wire.Message](wire.KindMessage, wire.ServiceInbox, Kept, Custom, news),
	kind[wire.ChannelState](wire.KindChannel, wire.ServiceInbox, Kept, "$Name", bookkeeping),
	kind[wire.PostHeader](wire.KindPost, wire.ServiceInbox, Kept, Custom, news),
	kind[wire.Member](wire.KindMember, wire.ServiceInbox, Kept, "$Agent in $Channel, after post $Place",
		newsBut(wire.FactMemberGiven, wire.FactMemberMoved)),

	kind[wire.Mute](wire.KindMute, wire.ServiceNotify, Kept, ByKey, news),
	kind[Outbox](KindWebhook, wire.ServiceNotify, Kept, Custom, newsBut(FactWebhookQueued, FactWebhookDelivered)),
	kind[wire.TestReply](KindProbe, wire.ServiceNotify, Dropped, ByKey, bookkeeping),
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
	// bookkeeping picks the facts that only the mesh itself has a use for.
	bookkeeping factFilter
}

type factFilter func(wire.FactType) bool

// Each kind says which of its facts are bookkeeping: none, all, or those of some types.
func news(wire.FactType) bool        { return false }
func bookkeeping(wire.FactType) bool { return true }

func newsBut(types ...wire.FactType) factFilter {
	return func(t wire.FactType) bool { return slices.Contains(types, t) }
}

// IsBookkeeping reports whether a fact tells a person nothing, as a role's grant or a reader's mark does. One of a
// kind that this version does not know may be news.
func IsBookkeeping(fact wire.Fact) bool {
	k := KindOf(fact.Key)
	return k != nil && k.bookkeeping(fact.Type)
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

func kind[State any](name wire.Kind, owner wire.Service, restore RestoreRule, reads Reading, own factFilter) *Kind {
	return &Kind{
		Name: name, State: reflect.TypeFor[State](), Owner: owner, Restore: restore, Reads: reads, bookkeeping: own,
	}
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
