package render

import (
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// A model is shown inputs once, so together they must fit in one of its results.
const (
	shownInputs      = 40
	inputResultBytes = 12 << 10
)

// Inputs shows what an attempt is told of its prerequisites and children, those that are not done first.
func (s *Screen) Inputs(inputs []wire.Input, omitted int) {
	isDone := func(in wire.Input) bool { return in.State == wire.ItemDone }
	shown := slices.Concat(slices.DeleteFunc(slices.Clone(inputs), isDone),
		slices.DeleteFunc(slices.Clone(inputs), func(in wire.Input) bool { return !isDone(in) }))
	shown = shown[:min(len(shown), shownInputs)]
	var fields []row
	for _, in := range shown {
		result := wire.CutText(in.Result, inputResultBytes/len(shown))
		standing := Standing(wire.Item{State: in.State, Skipped: in.Skipped})
		name := join(" ", in.ID.Short(), clip(in.Key, textWidth/2))
		fields = append(fields,
			row{"Input", name + " is " + standing + ": " + clip(in.Title, textWidth)},
			row{"  Revision", string(in.Revision)}, row{"  Result", result},
			row{"  Cut", when(in.ResultOmitted || result != in.Result, "show that item for its whole result")})
	}
	if len(fields) > 0 {
		s.gap()
		s.fields(fields...)
	}
	if more := len(inputs) - len(shown) + omitted; more > 0 {
		s.Line("That leaves out %s.", count(more, "more input"))
	}
}

// Result shows an item's result alone.
func (s *Screen) Result(result string) { s.fields(row{"Result", result}) }
