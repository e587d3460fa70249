package logpipe

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestStalledReaderCostsOneShortWaitAndIsToldWhatItMissed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size, extra = 1024, 7
		reader, pipe := io.Pipe()
		w, started := New(pipe), time.Now()
		var want strings.Builder
		for i := range maxBacklog/size + extra {
			line := fmt.Sprintf("%*d\n", size-1, i)
			fmt.Fprint(w, line)
			if want.Len() < maxBacklog {
				want.WriteString(line)
			}
		}
		w.Flush()
		if waited := time.Since(started); waited != writePatience+flushPatience {
			t.Errorf("it waited for %v", waited)
		}
		go func() {
			w.Flush()
			_ = pipe.Close()
		}()
		got, _ := io.ReadAll(reader)
		fmt.Fprintf(&want, "muster: %d lines were dropped, since nothing read them\n", extra)
		if string(got) != want.String() {
			t.Errorf("got %d bytes, which end in %q; want %d", len(got), got[max(0, len(got)-80):], want.Len())
		}
	})
}
