package console

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// messagePage shows an agent's messages, latest first. The first page needs only
// the ends of the mesh's lists. An older one, or a search, reads them whole.
func (w *watch) messagePage(name wire.Agent, words search, from string) (window[wire.Letter], error) {
	if from == "" && len(words) == 0 {
		letters, total, err := sentAndReceived(name, w.lastMessages)
		if err != nil || len(letters) >= min(total, pageRows) {
			letters = letters[:min(len(letters), pageRows)]
			return window[wire.Letter]{Rows: letters, Size: pageRows, Total: total}, err
		}
	}
	letters, _, err := sentAndReceived(name, w.allMessages)
	letters = slices.DeleteFunc(letters, func(l wire.Letter) bool {
		return !words.finds(strings.ToLower(fmt.Sprintf("%s %s %s", l.From, l.To, l.Text)))
	})
	return windowOf(listOf(letters), from, itself), err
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
			return last.follow(w.messageReader(ctx, query))
		})
}

func (w *watch) allMessages(query wire.MessagesQuery) (tail[wire.Letter], error) {
	return recall(w, fmt.Sprintf("all messages %s>%s", query.From, query.To), []wire.Kind{wire.KindMessage},
		func(ctx context.Context, _ tail[wire.Letter]) (all tail[wire.Letter], _ error) {
			for letters, err := range muster.Pages(w.messageReader(ctx, query)) {
				if err != nil {
					return all, err
				}
				all.rows = append(all.rows, letters...)
			}
			return all, nil
		})
}

func (w *watch) messageReader(
	ctx context.Context, query wire.MessagesQuery,
) func(wire.Page) ([]wire.Letter, wire.Page, error) {
	return func(page wire.Page) ([]wire.Letter, wire.Page, error) {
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
