package notify

import (
	"strings"

	"github.com/muster/muster/pkg/wire"
)

// maxCardBytes is half of what Teams takes. It measures a card after rewriting it, and by then has answered 202.
const maxCardBytes = 14 << 10

// teamsMessage is the envelope that a Workflows webhook takes.
type teamsMessage struct {
	Type        string            `json:"type"`
	Attachments []teamsAttachment `json:"attachments"`
}

type teamsAttachment struct {
	ContentType string `json:"contentType"`
	// ContentURL is always null.
	ContentURL *string      `json:"contentUrl"`
	Content    adaptiveCard `json:"content"`
}

type adaptiveCard struct {
	Schema  string          `json:"$schema"`
	Type    string          `json:"type"`
	Version string          `json:"version"`
	Body    []richTextBlock `json:"body"`
}

// richTextBlock is the one element of a card whose text is not read as Markdown.
type richTextBlock struct {
	Type    string    `json:"type"`
	Inlines []textRun `json:"inlines"`
}

type textRun struct {
	Type   string `json:"type"`
	Text   string `json:"text"`
	Weight string `json:"weight,omitzero"`
}

// untemplate breaks what a card fills in even in a run of text: {{DATE(…)}}, {{TIME(…)}} and ${…}.
var untemplate = strings.NewReplacer("{", "｛", "}", "｝", "\n", "; ")

// teamsBody cuts the longest lines until the card fits.
func teamsBody(n wire.Notification) ([]byte, error) {
	for most := 2000; ; most /= 2 {
		body, err := wire.Marshal(forTeams(n, most))
		if err != nil || len(body) <= maxCardBytes || most == 0 {
			return body, err
		}
	}
}

func forTeams(n wire.Notification, maxLineBytes int) teamsMessage {
	card := adaptiveCard{
		Schema: "http://adaptivecards.io/schemas/adaptive-card.json", Type: "AdaptiveCard", Version: "1.2",
	}
	add := func(run textRun) {
		run.Type = "TextRun"
		card.Body = append(card.Body, richTextBlock{Type: "RichTextBlock", Inlines: []textRun{run}})
	}
	add(textRun{Text: headline(n), Weight: "bolder"})
	for _, paragraph := range paragraphs(n.Data) {
		add(textRun{Text: wire.CutText(untemplate.Replace(paragraph), maxLineBytes)})
	}
	return teamsMessage{
		Type:        "message",
		Attachments: []teamsAttachment{{ContentType: "application/vnd.microsoft.card.adaptive", Content: card}},
	}
}
