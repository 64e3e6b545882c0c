package profile_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/profile"
)

func in(namespace, name, spec string) string {
	const format = "{apiVersion: hwfit.io/v1alpha1, kind: HardwareProfile, " +
		"metadata: {name: %s, namespace: %q}, spec: {%s}}"
	return fmt.Sprintf(format, name, namespace, spec)
}

func TestLifeOfAProfile(t *testing.T) {
	var set profile.Set
	first, second := parse(t, document("p", "description: first")), parse(t, document("p", "description: second"))
	step := func(what string, got, want error, description string) {
		t.Helper()
		if !errors.Is(got, want) {
			t.Errorf("%s: got %v, want %v", what, got, want)
		}
		stored := ""
		if p, ok := set.Get("ml", "p"); ok {
			stored = p.Description()
		}
		wantSame(t, what, description, stored)
	}
	step("update of none", set.Update(first), profile.ErrNotFound, "")
	step("create", set.Create(first), nil, "first")
	step("create again", set.Create(second), profile.ErrExists, "first")
	step("update", set.Update(second), nil, "second")
	if err := set.Update(parse(t, document("p", "enabled: maybe"))); err == nil {
		t.Error("an invalid update was accepted")
	}
	step("after an invalid update", nil, nil, "second")

	clone := set.Clone(nil)
	step("delete", set.Delete(first), nil, "")
	step("delete again", set.Delete(first), nil, "")
	wantSame(t, "lengths", []int{0, 1}, []int{set.Len(), clone.Len()})
	if set.Set(nil) == nil || set.Delete(nil) == nil || set.Create(nil) == nil {
		t.Error("nil was accepted")
	}
}

func TestMigratedProfileOutlivesTheLegacyOne(t *testing.T) {
	legacy := foreign("dashboard.opendatahub.io/v1alpha1", "HardwareProfile", "", "displayName: legacy")
	set := newSet(t, openDataHub("", "displayName: migrated"), legacy)
	wantSame(t, "with both", "migrated", set.All()[0].DisplayName())
	if err := set.Delete(parse(t, legacy)); err != nil {
		t.Fatal(err)
	}
	wantSame(t, "after the legacy one has gone", "migrated", set.All()[0].DisplayName())
}

func TestInvalidProfileHidesTheSharedOne(t *testing.T) {
	set := newSet(t, in("opendatahub", "p", ""), document("p", ""))
	if set.Set(parse(t, document("p", "enabled: maybe"))) == nil {
		t.Fatal("an invalid profile was accepted")
	}
	wantRefused(t, set.Apply(naming(t, "p", deployment(bare))), profile.OriginInvalid,
		nameField+": ml/p...spec.enabled")
}

func TestLookup(t *testing.T) {
	set := newSet(t, in("ml", "both", ""), in("kube-public", "both", ""), in("web", "both", ""),
		in("kube-public", "shared", ""),
		in("web", "private", ""), in("", "file", ""), in("a", "twice", ""), in("b", "twice", ""))
	for _, c := range []struct{ own, named, name, want, wantTyped string }{
		{"ml", "", "both", "ml/both", "ml/both"},
		{"ml", "web", "both", "web/both", "web/both"},
		{"ml", "gone", "both", "kube-public/both", "ml/both"},
		{"other", "", "both", "kube-public/both", "kube-public/both"},
		{"ml", "", "shared", "kube-public/shared", "kube-public/shared"},
		{"ml", "", "file", "file", "file"},
		{"ml", "", "private", "", "web/private"},
		{"", "", "private", "web/private", "web/private"},
		{"", "", "twice", "", ""},
		{"ml", "", "b/twice", "", "b/twice"},
		{"ml", "", "ml/shared", "", ""},
	} {
		obj := parse(t, deployment(bare))
		obj.SetNamespace(c.own)
		obj.SetAnnotations(map[string]string{profile.NameAnnotation: c.name, profile.NamespaceAnnotation: c.named})
		p, err := set.Lookup(obj)
		if c.want == "" && !errors.Is(err, profile.ErrNotFound) || c.want != "" && fmt.Sprint(p) != c.want {
			t.Errorf("%+v: Lookup gives %v, %v", c, p, err)
		}
		r := set.ApplyNamed(obj, c.name)
		if c.wantTyped == "" {
			wantRefused(t, r, profile.OriginMissing, nameField+": not found")
			continue
		}
		wantSame(t, fmt.Sprint(c), c.wantTyped, fmt.Sprint(r.Profile))
		p, _ = set.Lookup(accepted(t, r))
		wantSame(t, "the result names the same profile", c.wantTyped, fmt.Sprint(p))
	}
	if p, err := set.Lookup(&metav1.ObjectMeta{}); p != nil || err != nil {
		t.Errorf("naming none gives %v, %v", p, err)
	}
	if _, err := set.Lookup(nil); err == nil {
		t.Error("nil was accepted")
	}
}

func TestNotFoundSaysWhatThereIs(t *testing.T) {
	set := newSet(t, green, red, in("web", "private", ""))
	wantRefused(t, set.Apply(naming(t, "gren", deployment(bare))), profile.OriginMissing,
		nameField+": ml, opendatahub...available: green, red")
	wantRefused(t, set.Apply(naming(t, "private", deployment(bare))), profile.OriginMissing,
		nameField+": exists in web..."+profile.NamespaceAnnotation)
}

func TestList(t *testing.T) {
	set := profile.NewSet(profile.Options{ProfileNamespaces: []string{"platform"}})
	for _, text := range []string{
		in("ml", "b", ""), in("platform", "b", ""), in("platform", "a", ""),
		in("web", "c", ""), in("opendatahub", "d", ""),
		in("ml", "closed", "enabled: false"), in("platform", "closed", ""),
	} {
		if err := set.Create(parse(t, text)); err != nil {
			t.Fatal(err)
		}
	}
	wantSame(t, "List", "[platform/a ml/b]", fmt.Sprint(set.List("ml")))
	all := "[platform/a ml/b platform/b web/c ml/closed platform/closed opendatahub/d]"
	wantSame(t, "All", all, fmt.Sprint(set.All()))
}

func TestConcurrentUse(t *testing.T) {
	set := newSet(t, green)
	obj, doc, other := naming(t, "green", deployment(bare)), parse(t, green), parse(t, red)
	tooLarge := naming(t, "green", deployment(`containers: [{name: main, resources: {limits: {cpu: 9}}}]`))
	want := accepted(t, set.Apply(obj))
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 50 {
				if err := errors.Join(set.Set(doc), set.Set(other), set.Delete(other)); err != nil {
					t.Error(err)
				}
				wantSame(t, "result", want, set.Apply(obj).Object)
				wantSame(t, "refusals", 1, len(set.Apply(tooLarge).Errors))
				wantWords(t, set.Clone(nil).List("ml")[0].Describe(), "1 to 8")
			}
		})
	}
	group.Wait()
}

func TestListFollowsChanges(t *testing.T) {
	set := new(profile.Set)
	named := func(namespace, name string) *profile.HardwareProfile {
		p := new(profile.HardwareProfile)
		p.Namespace, p.Name = namespace, name
		return p
	}
	list := func(namespace string) (names []string) {
		for _, p := range set.List(namespace) {
			names = append(names, p.String())
		}
		return names
	}
	profiles := []*profile.HardwareProfile{named("ml", "b"), named("kube-public", "b"), named("kube-public", "a")}
	for _, p := range profiles {
		list("ml")
		if err := set.Set(p); err != nil {
			t.Fatal(err)
		}
	}
	clear(set.List("ml"))
	wantSame(t, "ml", []string{"kube-public/a", "ml/b"}, list("ml"))
	wantSame(t, "another", []string{"kube-public/a", "kube-public/b"}, list("another"))
	if err := set.Delete(named("ml", "b")); err != nil {
		t.Fatal(err)
	}
	wantSame(t, "after a deletion", list("another"), list("ml"))
}
