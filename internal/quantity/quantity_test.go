package quantity

import (
	"math"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
)

func TestParseRefusesCostlyText(t *testing.T) {
	for _, s := range []string{
		"1e-1000000000", "1e1000000000", "1E+99999999999999999999", strings.Repeat("9", 65), "12GB",
	} {
		if _, err := Parse(s); err == nil {
			t.Errorf("Parse(%q) succeeded", s)
		}
	}
}

func TestMilli(t *testing.T) {
	for s, want := range map[string]int64{
		"0": 0, "1": 1000, "1n": 1, "100u": 1, "1500u": 2, "1e3": 1e6, "1.5Gi": 1610612736000, "8Pi": 1 << 53 * 1000,
	} {
		q, err := Parse(s)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Milli(q); got != want || err != nil {
			t.Errorf("Milli(%s) = %d, %v, want %d", s, got, err, want)
		}
	}
}

func TestOutOfRange(t *testing.T) {
	for _, s := range []string{"-1", "10P", "1e19", "100Ei", "1e1000000000"} {
		if got, err := Milli(resource.MustParse(s)); err == nil {
			t.Errorf("Milli(%s) = %d, want an error", s, got)
		}
	}
	if got, err := Units(resource.MustParse("1E")); got != 1e18 || err != nil {
		t.Errorf("Units(1E) = %d, %v", got, err)
	}
	if got, err := Units(resource.MustParse("1e19")); err == nil {
		t.Errorf("Units(1e19) = %d, want an error", got)
	}
}

func TestArithmeticSaturates(t *testing.T) {
	const most = math.MaxInt64
	if Add(most, 1) != most || Add(2, 3) != 5 || Mul(most, 2) != most || Mul(0, most) != 0 || Mul(2, 3) != 6 {
		t.Error("Add or Mul is wrong at the edge of int64")
	}
}
