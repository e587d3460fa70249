package complete

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/text"
)

// A person is waiting at a prompt, so a search ends at the first of these bounds, and offers what it has by then.
const (
	patience   = time.Second
	mostOffers = 200
	mostPages  = 20 // Of each list.
)

// descriptionWidth keeps an offer on one line.
const descriptionWidth = 60

// offers collects the names that begin with what was typed.
type offers struct {
	prefix string
	seen   map[string]bool
	lines  []cobra.Completion
}

func newOffers(prefix string) *offers { return &offers{prefix: prefix, seen: map[string]bool{}} }

var plainWord = regexp.MustCompile(`^[\pL\pN_./][\pL\pM\pN_./@:,=+%-]*$`)

// plain reports whether a shell takes a name for one word, and for no flag, hint or code. No other may be offered:
// bash types the common start of several offers unquoted, and evaluates the line at the next tab.
func plain(name string) bool {
	return plainWord.MatchString(name) && !strings.HasPrefix(name, "_activeHelp_")
}

// add leaves out a name that is not plain.
func (o *offers) add(name, description string) {
	if !plain(name) || o.full() || o.seen[name] || !strings.HasPrefix(name, o.prefix) {
		return
	}
	o.seen[name] = true
	if shown := []rune(text.Safe(description)); len(shown) > 0 {
		name = cobra.CompletionWithDesc(name, string(shown[:min(len(shown), descriptionWidth)]))
	}
	o.lines = append(o.lines, name)
}

func (o *offers) full() bool { return len(o.lines) >= mostOffers }

// search is one look at the mesh.
type search struct {
	*offers
	client *muster.Client
	args   []string
}

// source adds one kind of name. It may only read, and keeps a failure to itself: a prompt has no place for it.
type source func(context.Context, search)

// live offers the names of each source in turn.
func live(sources ...source) completer {
	return func(r request) ([]cobra.Completion, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(r.cmd.Context(), patience)
		defer cancel()
		client, err := r.globals.Connect(ctx)
		if err != nil {
			return nothing(r)
		}
		defer client.Close()
		s := search{offers: newOffers(r.prefix), client: client, args: r.args}
		if strings.Contains(r.cmd.Use, "...") { // What is in the list already is not wanted twice.
			for _, given := range r.args {
				s.seen[given] = true
			}
		}
		for _, add := range sources {
			add(ctx, s)
		}
		slices.Sort(s.lines)
		return s.lines, cobra.ShellCompDirectiveNoFileComp
	}
}

// pages reads a list, for as long as the bounds allow. Read returns the next page, which after a failure is none.
func (s search) pages(read func(wire.Page) wire.Page) {
	var page wire.Page
	for range mostPages {
		if s.full() {
			return
		}
		page = read(page)
		if page == "" {
			return
		}
	}
}
