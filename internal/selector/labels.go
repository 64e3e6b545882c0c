package selector

import (
	"encoding/binary"
	"iter"
	"slices"
	"strings"
)

// Labels are sorted by key and packed into one string, so that they are small,
// immutable and can be a map key.
type Labels string

// LabelsOf packs labels.
func LabelsOf(labels map[string]string) Labels {
	b := make([]byte, 0, 256)
	for _, l := range sorted(make([]label, 0, 8), labels) {
		b = appendString(appendString(b, l.key), l.value)
	}
	return Labels(b)
}

type label struct{ key, value string }

func sorted(buf []label, labels map[string]string) []label {
	for key, value := range labels {
		buf = append(buf, label{key, value})
	}
	slices.SortFunc(buf, func(a, b label) int { return strings.Compare(a.key, b.key) })
	return buf
}

func appendString(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// cut returns the first string of l, and the rest.
func (l Labels) cut() (string, Labels) {
	size, i := 0, 0
	for ; l[i] >= 0x80; i++ {
		size |= int(l[i]&0x7f) << (7 * i)
	}
	size |= int(l[i]) << (7 * i)
	return string(l[i+1:][:size]), l[i+1+size:]
}

// All yields the labels by key.
func (l Labels) All() iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for rest := l; rest != ""; {
			var key, value string
			key, rest = rest.cut()
			value, rest = rest.cut()
			if !yield(key, value) {
				return
			}
		}
	}
}

// Get returns the value of a key, and whether there is one.
func (l Labels) Get(key string) (string, bool) {
	for k, value := range l.All() {
		if k == key {
			return value, true
		}
	}
	return "", false
}
