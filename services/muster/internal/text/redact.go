package text

import (
	"regexp"
	"slices"
)

const secretName = `[\w.-]*(?:token|secret|passw(?:or)?d|passphrase|credential|` +
	`(?:api|access|private)[_-]?key|authorization)(?:[_-]?key)?`

var (
	secretFlag = regexp.MustCompile(`(?i)^--?` + secretName + `$`)
	// Each keeps its first group, and hides the rest of its match.
	secrets = []*regexp.Regexp{
		regexp.MustCompile(`(?i)(\bbearer +)[\w.~+/=-]{6,}`),
		regexp.MustCompile(`(?i)(` + secretName + `"?(?:=|: +))(?:bearer |basic )?["']?[^\s"'&]+`),
		regexp.MustCompile(`(?i)(\s--` + secretName + ` +)[^\s-]\S*`),
	}
	userinfo = regexp.MustCompile(`(://)[^/\s]+@`)
)

// Redact returns a command's arguments with what looks like a secret hidden, for
// where others will read them. It goes by names, so it cannot find them all.
func Redact(args []string) []string {
	const hidden = "xxxxx"
	words := slices.Clone(args)
	for i := range words {
		if i > 0 && secretFlag.MatchString(args[i-1]) && !secretFlag.MatchString(args[i]) {
			words[i] = hidden
		}
		words[i] = userinfo.ReplaceAllString(words[i], "${1}"+hidden+"@")
		for _, secret := range secrets {
			words[i] = secret.ReplaceAllString(words[i], "${1}"+hidden)
		}
	}
	return words
}
