package text

import "strings"

// Nearest returns the known name that a few slips, or a longer or shorter ending, would turn into written, or "".
func Nearest(written string, known []string) (best string) {
	written = strings.ToLower(written[:min(len(written), 100)])
	least := 1 + max(1, len(written)/3)
	for _, name := range known {
		slips := distance(written, name)
		if len(written) >= 3 && (strings.HasPrefix(written, name) || strings.HasPrefix(name, written)) {
			slips = min(slips, 2)
		}
		if slips < least {
			best, least = name, slips
		}
	}
	return best
}

// distance counts the letters to add, drop, change or swap with a neighbour to make one word of the other.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-2][j-2])
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}
