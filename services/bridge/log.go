package bridge

import (
	"log/slog"
	"sync"
	"time"
)

const repeatAfter = 10 * time.Second

// Log says each thing at most once in ten seconds, since outsiders decide how often it happens.
type Log struct {
	to   *slog.Logger
	mu   sync.Mutex
	said map[string]saying
}

type saying struct {
	at       time.Time
	withheld int
}

// Warn logs a message, which must be a constant, with how many like it were held back.
func (l *Log) Warn(message string, attrs ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	last := l.said[message]
	if time.Since(last.at) < repeatAfter {
		l.said[message] = saying{at: last.at, withheld: last.withheld + 1}
		return
	}
	if last.withheld > 0 {
		attrs = append(attrs, "withheld", last.withheld)
	}
	l.said[message] = saying{at: time.Now()}
	l.to.Warn(message, attrs...)
}

// Info logs what happens seldom.
func (l *Log) Info(message string, attrs ...any) { l.to.Info(message, attrs...) }
