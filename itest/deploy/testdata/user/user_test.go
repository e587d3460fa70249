package user

import (
	"errors"
	"testing"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/pkg/muster"
)

func TestOnlyOneDeploys(t *testing.T) {
	client := mustertest.Start(t).Client(t)
	if fence, err := Deploy(t.Context(), client); fence == 0 || err != nil {
		t.Fatal(fence, err)
	}
	if _, err := Deploy(t.Context(), client); !errors.Is(err, muster.ErrHeld) {
		t.Fatal(err)
	}
}
