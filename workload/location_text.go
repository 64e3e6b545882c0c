package workload

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
)

const (
	// maxSteps bounds a location read from text, which a user may have forged.
	maxSteps = 64
	// nearby is how far into a list an item is found quickly without a hint.
	nearby = 8
)

// MarshalText writes each step after a slash: a field, "#2" for an index,
// "name=main" for an item with that name, or "key:JSON" for one with another
// value. An item far into its list ends in a hint such as "@40". All else is
// escaped as in a URL's query.
func (l Location) MarshalText() ([]byte, error) { return l.appendSteps(nil), nil }

func (l Location) appendSteps(text []byte) []byte {
	s := l.last
	if s == nil {
		return text
	}
	text = append(s.from.appendSteps(text), '/')
	if s.index >= 0 {
		return strconv.AppendInt(append(text, '#'), int64(s.index), 10)
	}
	text = append(text, url.QueryEscape(s.field)...)
	switch value := s.value.(type) {
	case nil:
	case string:
		text = append(append(text, '='), url.QueryEscape(value)...)
	default:
		encoded, _ := json.Marshal(value) // every unstructured value has a JSON form
		text = append(append(text, ':'), url.QueryEscape(string(encoded))...)
	}
	if s.hint > nearby {
		text = strconv.AppendInt(append(text, '@'), int64(s.hint), 10)
	}
	return text
}

// UnmarshalText reads what [Location.MarshalText] writes, up to 64 steps.
func (l *Location) UnmarshalText(text []byte) error {
	parts := strings.SplitN(string(text), "/", 1+maxSteps+1)
	if parts[0] != "" || len(parts) > 1+maxSteps {
		return fmt.Errorf("a location must have at most %d steps, each after a slash", maxSteps)
	}
	var at Location
	for i, part := range parts[1:] {
		s := &step{from: at}
		if err := s.parse(part); err != nil {
			return fmt.Errorf("step %d of a location: %w", i+1, err)
		}
		if i == 0 && s.inList() {
			return errors.New("a location must start with a field")
		}
		at = Location{s}
	}
	*l = at
	return nil
}

func (s *step) parse(text string) (err error) {
	if digits, ok := strings.CutPrefix(text, "#"); ok {
		index, err := strconv.ParseUint(digits, 10, 31)
		s.index = int32(index)
		return err
	}
	s.index = -1
	end := strings.IndexAny(text, "=:")
	if end < 0 {
		s.field, err = url.QueryUnescape(text)
		return err
	}
	s.field, err = url.QueryUnescape(text[:end])
	if err != nil {
		return err
	}
	value, hint, hinted := strings.Cut(text[end+1:], "@")
	if hinted {
		n, _ := strconv.ParseInt(hint, 10, 32) // a wrong hint only costs a search
		s.hint = int32(n)
	}
	value, err = url.QueryUnescape(value)
	if err != nil || text[end] == '=' {
		s.value = value
		return err
	}
	if json.Unmarshal([]byte(value), &s.value) != nil || s.value == nil {
		return errors.New("the value must be JSON, and not null")
	}
	return nil
}
