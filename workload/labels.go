package workload

import (
	"hash/crc32"
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
)

func (s *PodSet) labelAll(labels map[string]string) { maps.Copy(s.Template.Labels, labels) }

// label adds the controller's labels, as keys and values in turn. Controllers
// shorten a value that is too long, each in its own way.
func (s *PodSet) label(pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		if len(pair[1]) > validation.LabelValueMaxLength {
			s.vary(pair[0])
			continue
		}
		s.Template.Labels[pair[0]] = pair[1]
	}
}

func (s *PodSet) vary(keys ...string) {
	s.Varying = append(s.Varying, keys...)
	for _, key := range keys {
		delete(s.Template.Labels, key)
	}
}

// standIn returns a value for a hash or UID that the controller generates. It
// differs between sets, and from the value on any running pod.
func (b *builder) standIn(s *PodSet) string {
	sum := crc32.ChecksumIEEE([]byte(b.Kind.Kind + "/" + b.name + "/" + s.Name))
	return "new-" + strconv.FormatUint(uint64(sum), 36)
}

// selectBy says that the workload's running pods have the given labels, as keys
// and values in turn.
func (b *builder) selectBy(pairs ...string) {
	match := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		match[pair[0]] = pair[1]
	}
	b.Selector = &metav1.LabelSelector{MatchLabels: match}
	b.owns = func(_ string, pod map[string]string) bool { return hasLabels(pod, match) }
}

func hasLabels(pod labels.Set, wanted map[string]string) bool {
	return labels.ValidatedSetSelector(wanted).Matches(pod)
}

// ownLabels returns a selector of the labels that the set has so far.
func (s *PodSet) ownLabels() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: maps.Clone(s.Template.Labels)}
}

// numbered reports whether name is prefix, a hyphen and a number.
func numbered(name, prefix string) bool {
	number, ok := strings.CutPrefix(name, prefix+"-")
	return ok && number != "" && strings.Trim(number, "0123456789") == ""
}
