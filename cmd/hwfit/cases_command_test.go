package main

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hwfit/hwfit/validate"
)

// command runs a case that writes out its command line.
func (c bugReport) command(t *testing.T) {
	t.Chdir(c.dir)
	args := strings.Fields(c.Run)
	out := execute("", args...)
	if !isOneOf(strconv.Itoa(out.status), scalar(c.Exit)) {
		t.Fatalf("exit %d, want %s\n%s%s", out.status, c.Exit, out.stdout, out.stderr)
	}
	mentions(t, out.stdout+out.stderr, c.Mention)
	omits(t, out.stdout+out.stderr, c.Omit)
	if c.Verdicts == nil {
		return
	}
	result := fromJSON[validate.Result](t, execute("", append(args, "-o", "json")...).stdout)
	for object, want := range c.Verdicts {
		if got := worstVerdict(result, object); !isOneOf(string(got), want) {
			t.Errorf("%s is %q, want %s", object, got, want)
		}
	}
}

// isOneOf takes choices such as "busy or never".
func isOneOf(value, choices string) bool {
	return slices.Contains(strings.Split(choices, " or "), value)
}

func worstVerdict(result validate.Result, object string) (worst validate.Verdict) {
	order := []validate.Verdict{validate.Fits, validate.Queued, validate.Unknown, validate.Busy, validate.Never}
	for _, p := range result.Placements {
		if p.Object == object && slices.Index(order, p.Verdict) > slices.Index(order, worst) {
			worst = p.Verdict
		}
	}
	return worst
}

func omits(t *testing.T, text string, words []json.RawMessage) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(text, scalar(word)) {
			t.Errorf("%s is mentioned in:\n%s", word, text)
		}
	}
}
