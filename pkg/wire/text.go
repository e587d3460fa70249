package wire

import (
	"cmp"
	"unicode/utf8"
)

// TextSize returns how many bytes text takes inside a JSON string.
func TextSize[T ~string](text T) (size int) {
	for _, r := range string(text) {
		size += runeSize(r)
	}
	return size
}

// CutText returns text, or if its [TextSize] is over most, as much of it as fits with an ellipsis.
func CutText(text string, most int) string {
	const ellipsis = "…"
	if TextSize(text) <= most {
		return text
	}
	size := len(ellipsis)
	for i, r := range text {
		size += runeSize(r)
		if size > most {
			text = text[:i]
			break
		}
	}
	return text + ellipsis
}

func runeSize(r rune) int {
	switch r {
	case '"', '\\', '\b', '\f', '\n', '\r', '\t':
		return 2
	}
	if r < ' ' {
		return len(`\u0000`)
	}
	return utf8.RuneLen(r)
}

// checkText bounds what text takes when stored, so that a state made of several texts is sure to fit in a commit.
func checkText[T ~string](field string, text T, most int) error {
	return checkSize(field, TextSize(text), most)
}

// checkUTF8 is for text that names something. [Marshal] would make different names alike.
func checkUTF8[T ~string](field string, name T) error {
	if !utf8.ValidString(string(name)) {
		return Errorf(CodeInvalid, "%s %s is not valid UTF-8", field, quote(string(name)))
	}
	return nil
}

func checkIdentifier[T ~string](field string, name T, most int) error {
	return cmp.Or(checkUTF8(field, name), checkText(field, name, most))
}

func checkRequiredIdentifier[T ~string](field string, name T, most int) error {
	return cmp.Or(checkUTF8(field, name), checkRequired(field, name, most))
}

func checkRequired[T ~string](field string, text T, most int) error {
	if text == "" {
		return Errorf(CodeInvalid, "%s is required", field)
	}
	return checkText(field, text, most)
}

func checkOptionalName[T ~string](what string, name T) error {
	if name == "" {
		return nil
	}
	return checkName(what, string(name))
}

func checkItemID(id *ItemID) error { return checkUUID("item", "item", id) }
