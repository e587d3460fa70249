package console

import (
	"net/http"
	"strconv"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// outputWait is less than a page waits for an answer.
const outputWait = 5 * time.Second

// readOutput waits for output only if asked to, so that a page can first say that there is none.
func readOutput(w *watch, r *http.Request) (wire.Output, error) {
	request := wire.OutputRequest{ItemRequest: wire.ItemRequest{Item: wire.ItemRef(r.FormValue("id"))}}
	request.Attempt, _ = strconv.Atoi(r.FormValue("attempt")) // A page leaves out what is zero.
	request.Offset, _ = strconv.ParseInt(r.FormValue("offset"), 10, 64)
	if r.FormValue("wait") != "" {
		request.Wait = wire.ToMillis(outputWait)
	}
	return w.client.Output(r.Context(), request)
}
