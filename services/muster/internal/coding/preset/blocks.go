package preset

import "strings"

// blockText is a tool's result, which both programs give as a string or as a list of blocks.
type blockText string

func (b *blockText) UnmarshalJSON(data []byte) error {
	whole, _ := decode[string](data)
	blocks, _ := decode[[]struct{ Text string }](data)
	texts := []string{whole}
	for _, block := range blocks {
		texts = append(texts, block.Text)
	}
	*b = blockText(strings.TrimSpace(strings.Join(texts, "\n")))
	return nil
}
