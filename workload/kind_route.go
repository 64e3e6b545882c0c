package workload

import (
	"regexp"
	"slices"
	"strings"
)

// A route is a declared path, cut after each list or map whose items it goes
// through. So every leg but the last ends in eachItem or eachValue.
type route [][]string

const (
	eachItem  = "[]"
	eachValue = "*"
)

// objectRoute leads to the object itself.
var objectRoute = route{nil}

// routeStep matches a field, the brackets after it if any, and the dot before the next.
var routeStep = regexp.MustCompile(`^([^][.*/ ]+|\*)(\[]|\[[^] ]*[./][^] ]*])?(\.|$)`)

// parseRoute returns nil for a text that is no path.
func parseRoute(text string) route {
	r := route{nil}
	add := func(name string) {
		r[len(r)-1] = append(r[len(r)-1], name)
		if name == eachItem || name == eachValue {
			r = append(r, nil)
		}
	}
	text = strings.TrimPrefix(text, ".")
	for {
		match := routeStep.FindStringSubmatch(text)
		if match == nil {
			return nil
		}
		name, brackets, dot := match[1], match[2], match[3]
		add(name)
		if brackets == eachItem {
			add(eachItem)
		} else if brackets != "" {
			add(strings.Trim(brackets, "[]"))
		}
		if dot == "" {
			return r
		}
		text = text[len(match[0]):]
	}
}

// follows reports whether r goes through no other items than another route does.
func (r route) follows(other route) bool {
	lists := len(r) - 1
	return lists < len(other) && slices.EqualFunc(r[:lists], other[:lists], slices.Equal)
}

// parent returns r without its last field, if it ends in one.
func (r route) parent() route {
	if r == nil {
		return nil
	}
	last := r[len(r)-1]
	return with(r[:len(r)-1], last[:max(len(last)-1, 0)])
}

// in returns where r leads, given the object and the items that a route which it follows has gone through.
func (r route) in(items []Location) Location { return items[len(r)-1].Child(r[len(r)-1]...) }
