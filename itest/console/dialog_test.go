//go:build unix

package console

import (
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestADialogOffersWhatCanBeDoneAndSaysWhatWas(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	f.add(wire.ItemSpec{Title: "Later", Key: "later", Gate: true, Delay: wire.ToMillis(time.Hour)})
	b := browse(t, f.server.URL+"/#/item/later")
	b.activate("Reject")
	b.sees("It fails without having started.")
	b.until("!document.querySelector('[name=rework]')")
	b.activate("Back")
	b.activate("Approve")
	b.confirm("")
	b.sees("Approved. The item waits for its delay, until ")

	leaving := f.agent("leaving")
	b.goTo("#/agent/leaving")
	b.activate("Kill")
	rig.Check(t, leaving.Close(ctx))
	b.run("document.querySelector('[name=tree]').checked = true")
	b.confirm("")
	b.sees("had already ended, and had no live descendant")
}

func TestAReceiptIsNotDroppedWhenAnotherResolvedFirst(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	paying := f.take(f.agent("alice"), wire.ItemSpec{Title: "Pay", Key: "pay"})
	rig.Must(paying.BeginEffect(ctx, "transfer", ""))(t)
	rig.Must(paying.SettleEffect(ctx, wire.Settlement{Key: "transfer", State: wire.EffectUnknown}))(t)
	rig.Must(paying.Wait(ctx, wire.Wait{Effect: true}))(t)
	b := browse(t, f.server.URL+"/#/item/pay")
	b.sees("awaits an effect")
	b.lacks("Wake")
	b.activate("Resolve")
	rig.Must(f.ResolveEffect(ctx, wire.ResolveRequest{
		ItemOrder:  signed("pay", "ann", "saw it in the bank"),
		Settlement: wire.Settlement{Key: "transfer", State: wire.EffectCommitted},
	}))(t)
	b.press(" \treceipt 9\r")
	b.sees("has changed since you saw it", "Resolved as committed by ann", "saw it in the bank")
	b.until("document.querySelector('dialog[open] [name=receipt]')?.value === 'receipt 9'")
}

func TestGoingBackClosesADialog(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f := startFleet(t, "")
	f.add(wire.ItemSpec{Title: "The first", Key: "first"})
	f.add(wire.ItemSpec{Title: "The second", Key: "second", After: []wire.ItemRef{"first"}})
	b := browse(t, f.server.URL+"/#/item/second")
	b.activate("The first")
	b.until("document.querySelector('h1')?.textContent === 'The first'")
	b.activate("Cancel item")
	b.sees("Cancel this item?")
	b.run("history.back()")
	b.until("document.querySelector('h1')?.textContent === 'The second' && !document.querySelector('dialog').open")
}

func TestADialogThatComesLateDoesNotTakeThePlaceOfAnother(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f := startFleet(t, "")
	f.add(wire.ItemSpec{Title: "Ship", Key: "ship", Gate: true})
	rig.Must(f.agent("alice").Mail().Send(t.Context(), wire.Draft{ToOperator: true, Text: "May I?"}))(t)
	b := browse(t, f.server.URL)
	// The page gets the message only at arrive(), which returns once the page has dealt with it.
	b.run(`(fetch => window.fetch = async (url, options) => {
		const response = await fetch(url, options);
		if (!url.startsWith('api/message')) return response;
		const answer = await response.json();
		const json = () => new Promise(give => window.arrive = () => {
			give(answer);
			return new Promise(done => setTimeout(done, 0, true));
		});
		return {ok: true, json};
	})(fetch)`)
	b.activate("Close")
	b.until("window.arrive")
	b.activate("Approve")
	b.sees("Let this item start?")
	valueOf[bool](b, "arrive()")
	title := valueOf[string](b, "document.querySelector('dialog[open] h2').textContent")
	rig.Same(t, "the dialog", title, "Let this item start?")
}
