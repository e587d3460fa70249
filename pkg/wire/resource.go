package wire

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// Resource is a case-sensitive path. It covers itself and all beneath it. A request may give it in any spelling,
// which must fit [MaxResourceBytes] once empty and "." parts are dropped.
//
//schema:is max=MaxResourceBytes pattern=^[^/*]+(/[^/*]+)*$ not=(^|/)\.\.?(/|$)
//schema:given not=\*|(^|/)\.\.(/|$)|^(\.?/)*\.?$
type Resource string

// ParseResource returns the one spelling of a path: "/src", "./src//" and "src"
// are all "src".
func ParseResource(s string) (Resource, error) {
	switch {
	case !utf8.ValidString(s):
		return "", Errorf(CodeInvalid, "resource %s is not valid UTF-8", quote(s))
	case strings.Contains(s, "*"):
		return "", Errorf(CodeInvalid,
			`resource %s must not contain "*": a path already covers all beneath it`, quote(s))
	case strings.Contains("/"+s+"/", "/../"):
		return "", Errorf(CodeInvalid, `resource %s must not contain ".."`, quote(s))
	}
	clean := strings.TrimPrefix(path.Clean(s), "/")
	if clean == "" || clean == "." {
		return "", Errorf(CodeInvalid, `resource %s is an empty path; name one such as "deploy/prod"`, quote(s))
	}
	return Resource(clean), checkSize("resource", len(clean), MaxResourceBytes)
}

// Covers reports whether other is r or lies beneath it.
func (r Resource) Covers(other Resource) bool {
	return strings.HasPrefix(string(other), string(r)) && (len(other) == len(r) || other[len(r)] == '/')
}

// Overlaps reports whether either resource covers the other.
func (r Resource) Overlaps(other Resource) bool { return r.Covers(other) || other.Covers(r) }

func checkResource(r *Resource) error {
	if *r == "" {
		return Errorf(CodeInvalid, "resource is required, and must not be an empty path")
	}
	clean, err := ParseResource(string(*r))
	*r = clean
	return err
}

// checkResources leaves the list sorted and without repeats, so that equal sets are equal lists.
func checkResources(list *[]Resource) error {
	if len(*list) == 0 {
		return Errorf(CodeInvalid, "resources must name at least one path")
	}
	if err := checkCount("resources", len(*list), MaxResources); err != nil {
		return err
	}
	for i := range *list {
		if err := checkResource(&(*list)[i]); err != nil {
			return err
		}
	}
	slices.Sort(*list)
	*list = slices.Compact(*list)
	return nil
}
