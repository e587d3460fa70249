package console

import (
	"context"
	"net/http"

	"github.com/muster/muster/pkg/wire"
)

func isAbsent(e *wire.ExpectationStatus) bool { return !e.AbsentSince.IsZero() }

var expectationList = listKind[wire.ExpectationStatus]{
	text: func(e *wire.ExpectationStatus) []string { return []string{string(e.Agent)} },
	filters: filters[wire.ExpectationStatus]{
		"absent": isAbsent,
		"short":  func(e *wire.ExpectationStatus) bool { return !isAbsent(e) && e.Sessions < e.Live },
		"met":    func(e *wire.ExpectationStatus) bool { return !isAbsent(e) && e.Sessions >= e.Live },
	},
}

func (w *watch) expectations() (*listing[wire.ExpectationStatus], error) {
	kinds := []wire.Kind{wire.KindExpectation, wire.KindAlarm, wire.KindSession}
	return recallAll(w, "expectations", kinds, expectationList,
		func(ctx context.Context, page wire.Page) ([]wire.ExpectationStatus, wire.Page, error) {
			reply, err := w.client.Expectations(ctx, wire.ExpectationsRequest{Page: page})
			return reply.Expectations, reply.NextPage, err
		})
}

func readExpectations(w *watch, r *http.Request) (filtered[wire.ExpectationStatus], error) {
	expectations, err := w.expectations()
	return expectations.page(r), err
}
