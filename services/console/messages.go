package console

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

func messageFilters(name wire.Agent) filters[wire.Letter] {
	return filters[wire.Letter]{
		"received": func(l *wire.Letter) bool { return l.To == name },
		"sent":     func(l *wire.Letter) bool { return l.From == name },
		"open":     func(l *wire.Letter) bool { return l.State != wire.MessageClosed },
	}
}

// messagePage shows an agent's messages, latest first. The first page needs only the ends of the
// mesh's lists. Any other reads them whole. A search has only the start of each text, as they do.
func (w *watch) messagePage(name wire.Agent, view listView) (window[wire.Letter], error) {
	chosen := messageFilters(name)[view.show]
	if view.from == "" && len(view.words) == 0 && chosen == nil {
		letters, total, err := sentAndReceived(name, w.lastMessages)
		if err != nil || len(letters) >= min(total, pageRows) {
			letters = letters[:min(len(letters), pageRows)]
			return window[wire.Letter]{Rows: letters, Size: pageRows, Total: total}, err
		}
	}
	letters, _, err := sentAndReceived(name, w.allMessages)
	letters = slices.DeleteFunc(letters, func(l wire.Letter) bool {
		return chosen != nil && !chosen(&l) ||
			!view.words.finds(strings.ToLower(fmt.Sprintf("%s %s %s", l.From, l.To, l.Text)))
	})
	return windowOf(listOf(letters), view.from, itself), err
}

// sentAndReceived returns what read gives of both, latest first, and how many there are in all.
func sentAndReceived(
	name wire.Agent, read func(wire.MessagesQuery) (tail[wire.Letter], error),
) (letters []wire.Letter, total int, _ error) {
	sent, err := read(wire.MessagesQuery{From: name})
	if err != nil {
		return nil, 0, err
	}
	received, err := read(wire.MessagesQuery{To: name})
	letters = slices.Concat(sent.rows, received.rows)
	slices.SortFunc(letters, func(a, b wire.Letter) int { return cmp.Compare(b.Serial, a.Serial) })
	letters = slices.CompactFunc(letters, func(a, b wire.Letter) bool { return a.ID == b.ID })
	return letters, len(letters) + sent.passed + received.passed, err
}

func (w *watch) lastMessages(query wire.MessagesQuery) (tail[wire.Letter], error) {
	return recall(w, fmt.Sprintf("last messages %s>%s", query.From, query.To), []wire.Kind{wire.KindMessage},
		func(ctx context.Context, last tail[wire.Letter]) (tail[wire.Letter], error) {
			return last.follow(ctx, w.messageReader(query))
		})
}

func (w *watch) allMessages(query wire.MessagesQuery) (tail[wire.Letter], error) {
	key := fmt.Sprintf("all messages %s>%s", query.From, query.To)
	return recallCostly(w, key, []wire.Kind{wire.KindMessage}, func(context.Context) (tail[wire.Letter], error) {
		letters, err := readAll(w, w.messageReader(query))
		return tail[wire.Letter]{rows: letters}, err
	})
}

func (w *watch) messageReader(query wire.MessagesQuery) pageReader[wire.Letter] {
	return func(ctx context.Context, page wire.Page) ([]wire.Letter, wire.Page, error) {
		query.Limit, query.Page = new(wire.MaxListLimit), page
		list, err := w.client.Mail(by).List(ctx, query)
		return list.Messages, list.NextPage, err
	}
}

// readMessage returns a whole text, of which a list has only the start.
func readMessage(w *watch, r *http.Request) (wire.Exchange, error) {
	ctx, cancel := context.WithTimeout(r.Context(), queryTimeout)
	defer cancel()
	return w.client.Mail(by).Show(ctx, wire.MessageRef(r.FormValue("id")))
}
