package base

import (
	"context"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/render"
)

// List is a reply whose rows come in pages.
type List[Row, Reply any] struct {
	// Read returns one page, and the next. It must bound its waits with [Invocation.Bound].
	Read func(context.Context, wire.Page) ([]Row, wire.Page, error)
	// Reply returns the reply that has these rows, as its first field.
	Reply func([]Row) Reply
	Show  func(*render.Screen, Reply)
}

// Print prints each page as it comes, so that memory does not grow with the list.
// Together they make one table, or one line of JSON.
func (l List[Row, Reply]) Print(ctx context.Context, in *Invocation) error {
	if in.JSON {
		return l.printJSON(ctx, in)
	}
	var screen *render.Screen
	return l.each(ctx, func(rows []Row, last bool) error {
		if len(rows) == 0 && !last {
			return nil
		}
		screen = screen.Continue(time.Now())
		l.Show(screen, l.Reply(rows))
		return screen.Print(in.Out)
	})
}

func (l List[Row, Reply]) printJSON(ctx context.Context, in *Invocation) error {
	out := render.JSONList[Row, Reply]{Out: in.Out, Reply: l.Reply}
	err := l.each(ctx, out.Write)
	if err != nil {
		out.BreakOff()
	}
	return err
}

func (l List[Row, Reply]) each(ctx context.Context, visit func(rows []Row, last bool) error) error {
	var last bool
	for rows, err := range muster.Pages(func(page wire.Page) ([]Row, wire.Page, error) {
		rows, next, err := l.Read(ctx, page)
		last = next == ""
		return rows, next, err
	}) {
		if err == nil {
			err = visit(rows, last)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
