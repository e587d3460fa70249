package why

import (
	"fmt"
	"strconv"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// maxQuoted is how much of a user's text a link repeats.
const maxQuoted = 200

func name(item *wire.Item) string {
	noun := "item"
	if item.Goal {
		noun = "goal"
	}
	return fmt.Sprintf("%s %s %q", noun, item.ID.Short(), wire.CutText(item.Title, 60))
}

func aboutItem(item *wire.Item, reason wire.WaitReason, format string, args ...any) step {
	text := name(item) + fmt.Sprintf(format, args...)
	return step{WaitLink: wire.WaitLink{Reason: reason, Text: text, Item: item.ID}}
}

func aboutSession(s *wire.Session, reason wire.WaitReason, format string, args ...any) step {
	text := fmt.Sprintf("agent %s (session %s) ", s.Agent, s.ID.Short()) + fmt.Sprintf(format, args...)
	return step{WaitLink: wire.WaitLink{Reason: reason, Text: text, Agent: s.Agent, Session: s.ID}}
}

func aboutAgent(agent wire.Agent, reason wire.WaitReason, format string, args ...any) step {
	text := fmt.Sprintf("agent %s ", agent) + fmt.Sprintf(format, args...)
	return step{WaitLink: wire.WaitLink{Reason: reason, Text: text, Agent: agent}}
}

func aboutQueue(queue wire.Queue, reason wire.WaitReason, format string, args ...any) step {
	text := fmt.Sprintf("queue %s ", queue) + fmt.Sprintf(format, args...)
	return step{WaitLink: wire.WaitLink{Reason: reason, Text: text, Queue: queue}}
}

func aboutResource(resource wire.Resource, reason wire.WaitReason, format string, args ...any) step {
	text := fmt.Sprintf("%q ", resource) + fmt.Sprintf(format, args...)
	return step{WaitLink: wire.WaitLink{Reason: reason, Text: text, Resource: resource}}
}

func (s step) since(at time.Time) step {
	s.Since = at
	return s
}

func (s step) presumed(is bool) step {
	s.Presumed = is
	return s
}

func (s step) andMayWait() step {
	s.Text += ", and may be waiting for it"
	return s.presumed(true)
}

func (s step) endedBy(fixes ...wire.Fix) step {
	s.fixes = fixes
	return s
}

// noted returns a user's text as the end of a sentence, or nothing.
func noted(text string) string {
	if text == "" {
		return ""
	}
	return ": " + wire.CutText(text, maxQuoted)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// byItself and byPerson return a cause.
func byItself(tell func() step) []wait { return []wait{{tell: tell}} }
func byPerson(tell func() step) []wait { return []wait{{tell: tell, person: true}} }
