package channels

import (
	"fmt"
	"testing"

	"github.com/muster/muster/pkg/wire"
)

func TestOnlyAMembersNameThatStandsAloneIsAMention(t *testing.T) {
	c := &channel{}
	for _, agent := range []wire.Agent{"bob", "bob-2", "writer"} {
		c.members.Set(agent, &wire.Member{})
	}
	for text, want := range map[string]string{
		"@bob":                      "[bob] false",
		"(@Bob), @bob's and @BOB.":  "[bob] false",
		"**@bob-2**: @bob--hurry":   "[bob bob-2] false",
		"_@bob_":                    "[bob] false",
		"请@bob看一下":                  "[bob] false",
		"@all!":                     "[] true",
		"@writer":                   "[] false",
		"@bobby @bob-3 @bobé @ bob": "[] false",
		"@allison":                  "[] false",
		"me@bob me+@bob.example":    "[] false",
		"https://example.com/@bob":  "[] false",
		"example.com/@bob @all/pkg": "[] false",
		"@bob/@bob-2":               "[bob bob-2] false",

		"write `@all`, or `` `@bob` ``":       "[] false",
		"`a`@bob, and a stray ` to @bob-2":    "[bob bob-2] false",
		"```make\n@all\n```\n@bob":            "[bob] false",
		"~~~~\n~~~\n@all\n ~~~~\r\n@bob":      "[bob] false",
		"```@all``` @bob\n@bob-2\n```\n@all ": "[bob bob-2] false",
	} {
		p := &wire.PostHeader{From: "writer"}
		c.address(p, text)
		if got := fmt.Sprint(p.Mentioned, p.All); got != want {
			t.Errorf("%q mentions %s, want %s", text, got, want)
		}
	}
}
