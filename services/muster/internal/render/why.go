package render

import (
	"fmt"
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// Why shows a wait's chain, and ends with the commands that would free it.
func (s *Screen) Why(why wire.Why) {
	s.chain(why.Chain)
	if len(why.HeldUp) > 0 {
		s.gap()
		s.Line("It holds up:")
		s.chain(why.HeldUp)
	}
	if len(why.Others) > 0 {
		s.gap()
		s.Line("It also needs a person because:")
		for _, cause := range why.Others {
			s.Line(" -  %s", s.link(cause))
		}
	}
	if why.MoreOthers > 0 {
		s.Line("    and %d more", why.MoreOthers)
	}
	s.gap()
	if why.Partial {
		s.Line("There was too much to follow it all, so this may not be the only cause.")
	}
	s.Line("%s", join(" ", verdict(why), when(len(why.Fixes) > 0, offer(why))))
	for _, fix := range why.Fixes {
		s.Line("    %s", fix.Command) // Alone on its line, since zsh would not take a comment after it as one.
		s.Line("        %s", fix.Text)
	}
}

func (s *Screen) chain(links []wire.WaitLink) {
	for i, link := range links {
		if link.Omitted > 0 {
			s.Line("    … %s …", count(link.Omitted, "more link"))
		}
		s.Line("%2d. %s", i+1, s.link(link))
	}
}

func (s *Screen) link(link wire.WaitLink) string {
	if link.Since.IsZero() {
		return s.Localize(link.Text)
	}
	return fmt.Sprintf("%s (for %s)", s.Localize(link.Text), roughly(s.now.Sub(link.Since)))
}

func verdict(why wire.Why) string {
	switch why.Outlook {
	case wire.OutlookClear:
		return "Nothing here waits for a person."
	case wire.OutlookDeadlock:
		cycle := fmt.Sprintf("link %d waits for link %d", len(why.Chain), why.Cycle)
		if presumed(why.Chain[why.Cycle-1:]) {
			return "This is probably a deadlock: " + cycle + "."
		}
		return "This is a deadlock: " + cycle + "."
	default:
		return "This " + when(presumed(why.Chain), "probably ") + "needs a person."
	}
}

func presumed(links []wire.WaitLink) bool {
	return slices.ContainsFunc(links, func(link wire.WaitLink) bool { return link.Presumed })
}

func offer(why wire.Why) string {
	aim := "To free it"
	if why.Outlook == wire.OutlookClear {
		aim = "To hurry it"
	}
	return aim + when(len(why.Fixes) > 1, ", run one of") + ":"
}
