package ledger

import (
	"github.com/muster/muster/pkg/wire"
)

// Text is the part of a fact that no rule looks at: an item's body, or what a message or a post says, which is private.
// An entry has it only in its line, so that it need not be in memory. Its zero value is empty.
type Text struct {
	// Size is what it counts for in quotas and limits.
	Size int

	entry   *Entry
	body    string
	private []byte
}

// Text returns the change's text, if it has one.
func (c *Change) Text() Text {
	if e := c.State.from; e != nil {
		if kept := e.kept.Load(); kept != nil && kept.textSize > 0 {
			return Text{Size: kept.textSize, entry: e}
		}
		return Text{}
	}
	if body := Is[wire.ItemBody](c.State); body != nil {
		return Text{Size: len(body.Body), body: body.Body}
	}
	if c.Private != nil {
		return Text{Size: len(c.Private) - len(`""`), private: c.Private}
	}
	return Text{}
}

// Read returns the text. Any goroutine may call it.
func (t Text) Read() (text string, err error) {
	switch {
	case t.entry != nil:
		data, err := t.entry.Line()
		if err != nil {
			return "", err
		}
		l, err := decodeLine(data)
		if err != nil {
			return "", err
		}
		return l.Text().Read()
	case t.private != nil:
		err = wire.Unmarshal(t.private, &text)
		return text, err
	default:
		return t.body, nil
	}
}
