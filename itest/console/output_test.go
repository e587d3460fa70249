//go:build unix

package console

import (
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestAnItemsPageShowsItsOutputLiveAndAsText(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f := startFleet(t, "")
	rig.Must(f.AddItem(t.Context(), wire.AdminAddRequest{ItemSpec: wire.ItemSpec{Title: "Build"}}))(t)
	worker := f.agent("w")
	first := rig.Must(worker.Take(t.Context(), ""))(t)
	b := browse(t, f.server.URL+"/#/item/"+string(first.Item()))
	b.sees("It has printed nothing yet")

	_, _ = first.Output().Write([]byte("\x1b[31m<img src=x>\x1b[0m\x07 caf\xc3"))
	b.sees("<img src=x>‹U+0007› caf")
	_, _ = first.Output().Write([]byte("\xa9\n"))
	b.sees("café")
	b.until("!document.querySelector('.output img')")

	rig.Check(t, first.Release(t.Context(), ""))
	_, _ = rig.Must(worker.Take(t.Context(), ""))(t).Output().Write([]byte("once more\n"))
	b.sees("once more")
	b.lacks("café")
	b.picture("output")
	b.activate("Earlier")
	b.sees("café")
}
