package profile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hwfit/hwfit/profile"
)

func TestValuesOfAnEarlierVersionAreTakenBack(t *testing.T) {
	first, set := created(t, naming(t, "green", deployment(mine))), newSet(t, greenLater)
	rendered := replacing(t, first, `"image":"v1"`, `"image":"v2"`)
	second := accepted(t, set.Admit(first, rendered))

	wantSame(t, "the rendered file again", second, accepted(t, set.Admit(second, rendered)))
	rolledBack := replacing(t, second, `"image":"v2"`, `"image":"v1"`)
	wantSame(t, "a rollback", rolledBack, accepted(t, set.Admit(second, first)))

	// The digest is a stored format: clusters hold this one.
	wantSame(t, "history", "_G4UCPHUdY0DLvuz", second.GetAnnotations()[historyAnnotation])
	forged := with(t, second, "forged", "metadata", "annotations", historyAnnotation)
	wantSame(t, "a forged history", second, accepted(t, set.Admit(second, forged)))
	switched := with(t, second, "red", "metadata", "annotations", profile.NameAnnotation)
	for name, r := range map[string]profile.Result{
		"a create": set.Admit(nil, second),
		"a switch": newSet(t, red).Admit(second, switched),
		"removal":  set.ApplyNamed(second, ""),
	} {
		wantSame(t, "the history after "+name, "", accepted(t, r).GetAnnotations()[historyAnnotation])
	}
}

func TestRecordOfAVersionNeverHadIsNotTrusted(t *testing.T) {
	set, manifest := newSet(t, greenLater), naming(t, "green", deployment(bare))
	stranger := created(t, manifest)
	running := accepted(t, set.Admit(nil, manifest))
	for _, r := range []profile.Result{set.Admit(nil, stranger), set.Admit(running, stranger)} {
		if r.Object != nil {
			t.Fatalf("got %v", r.Object)
		}
		wantWords(t, fmt.Sprint(r.Errors), "pool=jade", "render the manifest again")
	}
}

// The record names a true version, but claims a selector that another webhook has added.
func TestRecordOfAnEarlierVersionMustBeTrue(t *testing.T) {
	first := created(t, naming(t, "green", deployment(bare)))
	set := newSet(t, strings.Replace(green, "defaultCount: 2", "defaultCount: 4", 1))
	second := accepted(t, set.Admit(first, replacing(t, first, `"image":"v1"`, `"image":"v2"`)))
	forged := withRecord(t, replacing(t, first, `"pool":"green"`, `"pool":"green","tenant":"a"`),
		strings.Replace(first.GetAnnotations()[profile.RecordAnnotation], "pool=green", "pool=green,tenant=a", 1))
	wantAt(t, accepted(t, set.Admit(second, forged)), podPath+".nodeSelector", `pool: green, tenant: a`)
}
