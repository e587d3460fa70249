package itemfile

import (
	"errors"
	"math/big"
	"regexp"
	"strings"
)

var (
	// The bounds keep the arithmetic small.
	decimal = regexp.MustCompile(`^[+-]?[0-9]{1,40}(\.[0-9]{1,40})?([eE][+-]?[0-9]{1,2})?$`)
	// grouped is a thousand and more in one country, and a fraction in the next.
	grouped  = regexp.MustCompile(`^[+-]?[1-9][0-9]{0,2}\.[0-9]{3}$`)
	spelling = strings.NewReplacer(",", ".", "\u2212", "-")
)

// WholeNumber reads 2, 2.0, 2,0 or 2E+00 exactly, with no rounding.
func WholeNumber(text string) (int64, error) {
	text = spelling.Replace(text)
	if grouped.MatchString(text) {
		return 0, errors.New("that is ambiguous; write a whole number with no point or comma")
	}
	if !decimal.MatchString(text) {
		return 0, errors.New("write a whole number in plain digits, with no separator or unit")
	}
	number, ok := new(big.Rat).SetString(text)
	switch {
	case !ok || !number.IsInt():
		return 0, errors.New("write a whole number, with no fraction")
	case !number.Num().IsInt64():
		return 0, errors.New("the number is too large")
	}
	return number.Num().Int64(), nil
}
