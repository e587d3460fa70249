package notify

import "github.com/muster/muster/pkg/wire"

// slackMessage is for an incoming webhook. Text is what a push notification
// shows, and all that some other chat servers do, so no free text goes there.
type slackMessage struct {
	Text   string       `json:"text"`
	Mrkdwn bool         `json:"mrkdwn"`
	Blocks []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji bool   `json:"emoji"`
}

func forSlack(n wire.Notification) slackMessage {
	message := slackMessage{Text: headline(n)}
	add := func(text string) { // Slack refuses a text of over 3,000 characters.
		message.Blocks = append(message.Blocks, slackBlock{
			Type: "section", Text: slackText{Type: "plain_text", Text: wire.CutText(text, 3000)},
		})
	}
	add(message.Text)
	for _, paragraph := range paragraphs(n.Data) {
		add(paragraph)
	}
	return message
}
