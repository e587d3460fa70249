package protocol

import (
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func init() {
	tours = append(tours, tourOutput)
}

func tourOutput(f *fleet) {
	printer := &labourer{session: f.open("printer")}
	printer.asks(wire.WorkAdd, `{$S,"title":"print","key":"print","queue":"printing"}`).ok()
	printer.asks(wire.AdminOutputRead, `{"item":"print"}`).ok()
	taken := rig.Decode[wire.TakeReply](f.T,
		printer.asks(wire.WorkTake, `{$S,"queue":"printing","wait_ms":30000}`).ok())
	printer.item, printer.fence = taken.Item.ID, taken.Attempt.Fence

	printer.asks(wire.OutputAppend, `{$A,"offset":0,"data":"AP8K"}`).ok()
	printer.asks(wire.OutputRead, `{$S,"item":"print","attempt":1,"offset":3,"wait_ms":1}`).ok()
	printer.asks(wire.WorkComplete, `{$A}`).ok()

	rig.Same(f.T, "the output",
		rig.Decode[wire.Output](f.T, printer.asks(wire.AdminOutputRead, `{"item":"print"}`).ok()),
		wire.Output{Item: printer.item, Attempt: 1, Data: []byte("\x00\xff\n"), Size: 3, Ended: true})
}
