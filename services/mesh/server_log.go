package mesh

import (
	"fmt"
	"log/slog"
	"regexp"
	"sync/atomic"
)

// indexIsBehind matches what the server says after any stop that was not clean. It writes its indexes only now and
// then, and reads the rest from the messages, so nothing is lost and nobody need act. Damage has other words.
var indexIsBehind = regexp.MustCompile(`^Filestore \[[^]]*\] (Stream state outdated, |TTL state is outdated; |` +
	`Recovering stream state from index errored: prior state file$)`)

// serverLog passes on the server's warnings and errors, and keeps its last words.
type serverLog struct {
	log   *slog.Logger
	fatal atomic.Pointer[string]
}

func (l *serverLog) Noticef(string, ...any)            {}
func (l *serverLog) Debugf(string, ...any)             {}
func (l *serverLog) Tracef(string, ...any)             {}
func (l *serverLog) Errorf(format string, args ...any) { l.log.Error(fmt.Sprintf(format, args...)) }
func (l *serverLog) Fatalf(format string, args ...any) {
	l.fatal.CompareAndSwap(nil, new(fmt.Sprintf(format, args...)))
}

func (l *serverLog) Warnf(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if indexIsBehind.MatchString(message) {
		l.log.Debug(message)
		return
	}
	l.log.Warn(message)
}
