package muster

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
)

func TestAWatchNeverJoinsAPollThatWasAlreadySent(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var shared polls
		answered := make(chan struct{})
		defer close(answered)
		go func() {
			_, _ = shared.share(t.Context(), pollKey{}, func() (*news, error) {
				<-answered
				return &news{}, nil
			})
		}()
		synctest.Wait()
		own := &news{}
		if got, _ := shared.share(t.Context(), pollKey{}, func() (*news, error) { return own, nil }); got != own {
			t.Error("it got the reply to a request from before it asked")
		}
	})
}

func TestAWatchSharesAPollsFateUnlessItsSenderEnded(t *testing.T) {
	t.Parallel()
	for _, abandoned := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var shared polls
			p, _ := shared.join(pollKey{})
			var err error
			go func() {
				_, err = shared.share(t.Context(), pollKey{}, func() (*news, error) { return &news{}, nil })
			}()
			synctest.Wait()
			shared.seal(pollKey{})
			p.err, p.abandoned = context.Canceled, abandoned
			close(p.done)
			synctest.Wait()
			if errors.Is(err, context.Canceled) == abandoned {
				t.Errorf("with abandoned %v it got %v", abandoned, err)
			}
		})
	}
}
