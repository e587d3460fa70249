package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/muster/muster/pkg/wire/units"
)

func checkSize(field string, size, most int) error {
	if size > most {
		return Errorf(CodeTooLarge, "%s is %s; the limit is %s", field, units.Size(size), units.Size(most))
	}
	return nil
}

func checkCount(field string, count, most int) error {
	if count > most {
		return Errorf(CodeTooLarge, "%s has %d entries; the limit is %d", field, count, most)
	}
	return nil
}

func checkRange[N ~int | ~int64 | ~uint64](field string, value *N, least, most N) error {
	if value != nil && (*value < least || *value > most) {
		return Errorf(CodeInvalid, "%s must be from %d to %d, not %d", field, least, most, *value)
	}
	return nil
}

func checkMillis(field string, value *Millis, least, most time.Duration) error {
	return checkRange(field, value, ToMillis(least), ToMillis(most))
}

func checkWait(wait *Millis) error { return checkMillis("wait_ms", wait, 0, MaxWait) }

func checkStall(stall Millis) error {
	if stall == 0 {
		return nil
	}
	return checkMillis("stall_ms", &stall, MinStall, MaxLifetime)
}

func checkFence(field string, fence Fence) error {
	if fence == 0 {
		return Errorf(CodeInvalid, "%s is required, and starts at 1", field)
	}
	return checkRange(field, &fence, 1, MaxFence)
}

func checkSeat(seat Seat) error {
	return cmp.Or(checkUTF8("seat", seat), checkSize("seat", len(seat), MaxSeatBytes))
}

func checkLabels(labels map[string]string) error {
	if err := checkCount("labels", len(labels), MaxLabels); err != nil {
		return err
	}
	total := 0
	for key, value := range labels {
		if err := cmp.Or(
			checkUTF8("a key of labels", key),
			checkSize("a key of labels", len(key), MaxLabelKeyBytes),
			checkSize("a value of labels", len(value), MaxLabelValueBytes),
		); err != nil {
			return err
		}
		total += len(key) + len(value)
	}
	return checkSize("labels", total, MaxLabelsBytes)
}

// checkValue bounds nesting, because a value is later read inside facts and
// replies by parsers that have depth limits of their own.
func checkValue(value json.RawMessage) error {
	if len(value) == 0 {
		return Errorf(CodeInvalid, "value is required; it may be any JSON, including null")
	}
	if err := checkSize("value", len(value), MaxValueBytes); err != nil {
		return err
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value))
	for {
		if _, err := decoder.ReadToken(); err != nil {
			return Errorf(CodeInvalid, "value is not valid JSON: %v", err)
		}
		if decoder.StackDepth() > MaxValueDepth {
			return Errorf(CodeTooLarge, "value is nested more than %d deep", MaxValueDepth)
		}
		if decoder.StackDepth() == 0 {
			break
		}
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return Errorf(CodeInvalid, "value must be a single JSON value")
	}
	return nil
}
