// Package news chooses what a model is shown of its messages and posts, and words it.
//
// Each text is quoted as data from a named sender, and cut at 1,800 bytes. Claude Code and Codex give what a hook adds
// to a prompt a role above the user's, so nobody's text goes that way: the model is told who wrote, and reads the rest
// with a tool.
//
// A message that needs no answer is closed, and a post is marked as read, once the model has answered with it in view.
// If the turn is interrupted or fails before that, it comes again.
package news

import (
	"cmp"
	"slices"

	"github.com/muster/muster/pkg/wire"
)

const (
	// MaxLetters is how many messages a model is shown at once.
	MaxLetters = 4
	// MaxPosts is how many posts are asked for at once.
	MaxPosts = 20
	// maxText is where one text is cut. It lets MaxLetters fit in maxBytes.
	maxText = 1800
	// maxBytes keeps all of it, with its heading, within the 10,000 characters that Claude Code takes from a hook.
	maxBytes = 9000
)

// Tool is the MCP tool that shows it.
const Tool = "unread"

// News is what a model is shown at once.
type News struct {
	Letters []wire.Letter `json:"letters,omitempty"`
	// Unread has More set if anything was left out.
	Unread wire.Unread `json:"unread,omitzero"`
}

// Empty reports whether there is nothing to show.
func (n News) Empty() bool { return len(n.Letters) == 0 && n.Unread.Empty() }

// Choose returns as much as fits: messages, then losses and the posts that mention the agent, then other posts.
// It takes the first of each list, so its posts can be marked as read.
func Choose(letters []wire.Letter, mentions []wire.Post, unread wire.Unread) (n News) {
	room := maxBytes
	n.Unread.More = unread.More
	fits := func(text string) bool {
		if len(text) > room {
			n.Unread.More = true
			return false
		}
		room -= len(text)
		return true
	}
	for _, letter := range letters {
		if len(n.Letters) == MaxLetters || !fits(wordLetter(letter)) {
			n.Unread.More = true
			break
		}
		n.Letters = append(n.Letters, letter)
	}
	take := func(posts []wire.Post) {
		for _, post := range posts {
			at := PositionOf(post)
			if slices.ContainsFunc(n.Unread.Posts, func(p wire.Post) bool { return PositionOf(p) == at }) {
				continue
			}
			if !fits(wordPost(post)) {
				return
			}
			n.Unread.Posts = append(n.Unread.Posts, post)
		}
	}
	take(mentions)
	for _, loss := range unread.Lost {
		if fits(wordLoss(loss)) {
			n.Unread.Lost = append(n.Unread.Lost, loss)
		}
	}
	take(unread.Posts)
	slices.SortFunc(n.Unread.Posts, func(a, b wire.Post) int {
		return cmp.Or(cmp.Compare(a.Channel, b.Channel), cmp.Compare(a.Number, b.Number))
	})
	return n
}

// Position tells a post from every other.
type Position struct {
	Channel wire.Channel
	Number  wire.PostNumber
}

// PositionOf returns a post's position.
func PositionOf(post wire.Post) Position { return Position{post.Channel, post.Number} }
