package selector_test

import (
	"maps"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hwfit/hwfit/internal/selector"
)

// The longest value takes two bytes to count.
var labelSets = []labels.Set{{}, {"a": ""}, {"a": "x"}, {"a": "y", "b": "x"}, {"a": strings.Repeat("x", 200), "b": "y"}}

func TestLabelsComeBackAsGiven(t *testing.T) {
	for _, want := range labelSets {
		if got := maps.Collect(selector.LabelsOf(want).All()); !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestMatchesAgreesWithAPIMachinery(t *testing.T) {
	for _, text := range []string{"", "a", "!a", "a=", "a=x", "a in (x,y)", "a notin (x)", "a=y,b in (x)", "a,!b"} {
		ls, err := metav1.ParseToLabelSelector(text)
		if err != nil {
			t.Fatal(err)
		}
		theirs, err := metav1.LabelSelectorAsSelector(ls)
		if err != nil {
			t.Fatal(err)
		}
		ours, refusal := selector.Parse(ls)
		if refusal != nil {
			t.Fatal(refusal)
		}
		for _, set := range labelSets {
			if got := ours.Matches(selector.LabelsOf(set)); got != theirs.Matches(set) {
				t.Errorf("%q on %v: got %t", text, set, got)
			}
		}
	}
}
