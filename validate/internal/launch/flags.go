package launch

import (
	"slices"
	"strconv"
	"strings"
)

// flags are the options of a command line, in order.
type flags []flag

type flag struct{ name, value string }

// parseFlags fails if a word that is not known could be any flag.
func parseFlags(words []string) (all flags, ok bool) {
	takesValue := false
	for i, word := range words {
		name, value, hasValue := strings.Cut(word, "=")
		isModel := i == 0
		switch {
		case strings.HasPrefix(name, "-") && !strings.Contains(name, unknown):
			all = append(all, flag{strings.ReplaceAll(name, "_", "-"), value})
			takesValue = !hasValue
		case takesValue:
			all[len(all)-1].value = word
			takesValue = false
		case strings.Contains(word, unknown) && !isModel:
			return nil, false
		}
	}
	return all, true
}

// last returns the flag that counts, of those with one of some names.
func (f flags) last(names ...string) (flag, bool) {
	for _, one := range slices.Backward(f) {
		if slices.Contains(names, one.name) {
			return one, true
		}
	}
	return flag{}, false
}

func (f flags) has(names ...string) bool {
	_, ok := f.last(names...)
	return ok
}

// mayDiffer reports whether a flag is set to anything but one of its harmless values.
func (f flags) mayDiffer(name string, harmless ...string) bool {
	one, ok := f.last(name)
	return ok && !slices.Contains(harmless, one.value)
}

// A product multiplies the sizes that flags give.
type product struct {
	ranks     int64
	by        []string
	isUnknown bool
}

func (p *product) times(f flags, names ...string) {
	one, ok := f.last(names...)
	if !ok {
		return
	}
	size, err := strconv.ParseUint(one.value, 10, 12) // so that no product overflows
	p.isUnknown = p.isUnknown || err != nil
	p.ranks *= int64(size)
	if size > 1 {
		p.by = append(p.by, one.name)
	}
}
