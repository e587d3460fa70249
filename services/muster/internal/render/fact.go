package render

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"strings"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// Fact shows one fact on one line. Its columns have fixed widths, since a
// followed log cannot know what is to come.
func (s *Screen) Fact(fact wire.Fact) {
	line := fmt.Sprintf("%s %6d  %-16s  %-12s  %-8s", s.stamp(fact.At), fact.N, fact.Type,
		cmp.Or(string(fact.Agent), blank), cmp.Or(fact.Session.Short(), blank))
	s.table([]row{{line, s.factDetail(fact)}})
}

func (s *Screen) factDetail(fact wire.Fact) string {
	detail, actor := s.reading(fact), prefixed("as agent ", string(fact.Actor))
	if fact.Key.Kind() == wire.KindSession { // An ended session has the order in it.
		return join(" ", detail, actor)
	}
	return join(" ", detail, join(": ", join(" ", prefixed("by ", fact.By), actor), clip(fact.Note, textWidth)))
}

// reading falls back on the key, so that a state from a newer mesh still gets its line.
func (s *Screen) reading(fact wire.Fact) string {
	kind := ledger.KindOf(fact.Key)
	if kind == nil || kind.Reads == ledger.ByKey {
		return string(fact.Key)
	}
	state := reflect.New(kind.State)
	if wire.Unmarshal(fact.State, new(state.Interface())) != nil {
		return string(fact.Key)
	}
	if kind.Reads == ledger.Custom {
		return s.customReading(fact, state.Interface())
	}
	line := os.Expand(string(kind.Reads), func(name string) string {
		switch field := state.Elem().FieldByName(name).Interface().(type) {
		case interface{ Short() string }:
			return field.Short()
		case []wire.Resource:
			return some(field, 10)
		case []wire.Agent:
			return some(field, 10)
		case string:
			return clip(field, textWidth/2)
		default:
			return fmt.Sprint(field)
		}
	})
	if lease, ok := state.Interface().(*wire.Lease); ok {
		line = join(" ", line, sharing(*lease))
	}
	return strings.TrimLeft(line, " ")
}

// customReading shows the states that take more than a list of their fields.
func (s *Screen) customReading(fact wire.Fact, state any) string {
	const width = textWidth / 2
	switch state := state.(type) {
	case *wire.Identity:
		return "" // The line has its name already.
	case *wire.Settings:
		return settingsDetail(*state)
	case *wire.Session:
		return s.sessionDetail(fact.Type, *state)
	case *wire.Alarm:
		return s.alarmDetail(fact.Type, *state)
	case *wire.Item:
		return itemDetail(fact.Type, *state)
	case *wire.ItemBody:
		return fmt.Sprintf("%s body of %s", state.Item.Short(), count(len(state.Body), "byte"))
	case *wire.Handoff:
		next := prefixed("next: ", clip(state.Next, width))
		return join(" ", state.Item.Short(), join("; ", clip(state.Progress, width), next))
	case *wire.Effect:
		return join(": ", state.Item.Short()+" "+clip(state.Key, width), clip(state.Receipt, width))
	case *wire.Monitor:
		seen := join("; ", string(state.State), observed(*state))
		return fmt.Sprintf("%s %s: %s", state.Item.Short(), clip(state.Target, width), seen)
	case *wire.Removal:
		return removalDetail(*state)
	case *wire.QueuePolicy:
		return join(": ", string(state.Name), policy(*state))
	case *wire.Schedule:
		return s.scheduleDetail(fact.Type, *state)
	case *wire.Expectation:
		return join(": ", string(state.Agent), expected(*state))
	case *wire.Message:
		return messageDetail(*state)
	case *wire.PostHeader:
		return postDetail(*state)
	case *ledger.Outbox:
		if fact.Type != ledger.FactWebhookSetAside || state.SetAside == nil {
			return string(fact.Key)
		}
		return fmt.Sprintf("%s refused %s", state.Name, refused(*state.SetAside))
	default:
		panic(fmt.Sprintf("the table of kinds promises a reading of %T", state))
	}
}

func (s *Screen) sessionDetail(happened wire.FactType, session wire.Session) string {
	switch happened {
	case wire.FactSessionOpened:
		return join("; ", prefixed("child of ", session.Parent.Short()), clip(session.Title, textWidth))
	case wire.FactSessionExpiring:
		return "expires " + s.stamp(session.ExpiresAt)
	case wire.FactSessionRetiring:
		asked := cmp.Or(session.Retiring, &wire.Retirement{})
		return join(": ", prefixed("by ", asked.By), clip(asked.Note, textWidth))
	default:
		return join(", ", string(session.Reason), s.ending(session))
	}
}

func settingsDetail(settings wire.Settings) string {
	var detail string
	for _, setting := range settingRows(settings) {
		detail = join(" ", detail, setting[0]+"="+setting[1])
	}
	return detail
}

func itemDetail(happened wire.FactType, item wire.Item) string {
	var news string
	if len(item.Attempts) > 0 && happened != wire.FactWorkForgotten {
		last := item.Attempts[len(item.Attempts)-1]
		news = join(": ", join(" ", fmt.Sprintf("attempt %d", last.Number), string(last.Outcome)),
			clip(last.Note, textWidth/2))
	}
	cause := prefixed("for ", cmp.Or(string(item.BlockedBy), string(item.WaitingFor)))
	if item.BlockedBy == wire.ByPause {
		cause = "paused"
	}
	edits := when(item.Edits > 0 && happened == wire.FactWorkUpdated, "edited "+count(item.Edits, "time"))
	standing := join(", ", cause, marks(item, ", "), edits)
	return item.ID.Short() + " " + titled(join(", after ", standing, news), item.Title)
}
