package units

import (
	"log/slog"
	"regexp"
	"time"
)

// Time writes t for a reader in any zone: as RFC 3339 in UTC, to the second. In a sentence, put it after "at",
// "since" or "until", where [Localize] finds it.
func Time(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// LocalTime writes t for a reader whose zone is known.
func LocalTime(t time.Time, zone *time.Location) string { return t.In(zone).Format(time.DateTime) }

// timeOrQuote also matches what is quoted, which is a user's text, so that no time is found inside it.
var timeOrQuote = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\b((?:at|since|until) )(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ)\b`)

// Localize turns each [Time] in a sentence of the mesh's into a [LocalTime]. One within a key, such as a schedule
// gives its items, stays as it is.
func Localize(sentence string, zone *time.Location) string {
	return timeOrQuote.ReplaceAllStringFunc(sentence, func(match string) string {
		parts := timeOrQuote.FindStringSubmatch(match)
		t, err := time.Parse(time.RFC3339, parts[2])
		if err != nil {
			return match
		}
		return parts[1] + LocalTime(t, zone)
	})
}

// LogAttr is the ReplaceAttr of a log in text. A record's own time stays as slog has it, for the programs that read it.
func LogAttr(groups []string, attr slog.Attr) slog.Attr {
	switch kind := attr.Value.Kind(); {
	case kind == slog.KindDuration:
		return slog.String(attr.Key, Duration(attr.Value.Duration()))
	case kind == slog.KindTime && (attr.Key != slog.TimeKey || len(groups) > 0):
		return slog.String(attr.Key, LocalTime(attr.Value.Time(), time.Local))
	}
	return attr
}
