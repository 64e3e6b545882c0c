package autoscale

import (
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
)

// values are those that a label may have. The zero value allows nothing.
type values struct {
	listed []string
	except bool // listed are the values that are ruled out
	absent bool // the label may be missing

	numeric     bool // only integers from least to most will do
	least, most int64
}

var (
	unconstrained = values{except: true, absent: true}
	present       = values{except: true}
	missing       = values{absent: true}
)

func oneOf(listed ...string) values { return values{listed: listed} }

// valuesOf reads a requirement, which may have one of Karpenter's own operators. A malformed one allows nothing.
func valuesOf(r corev1.NodeSelectorRequirement) values {
	switch r.Operator {
	case corev1.NodeSelectorOpIn:
		return oneOf(r.Values...)
	case corev1.NodeSelectorOpNotIn:
		return values{listed: r.Values, except: true, absent: true}
	case corev1.NodeSelectorOpExists:
		return present
	case corev1.NodeSelectorOpDoesNotExist:
		return missing
	}
	if len(r.Values) != 1 {
		return values{}
	}
	n, err := strconv.ParseInt(r.Values[0], 10, 64)
	between := func(least, most int64) values { return values{except: true, numeric: true, least: least, most: most} }
	switch {
	case err != nil:
	case r.Operator == corev1.NodeSelectorOpGt && n < math.MaxInt64:
		return between(n+1, math.MaxInt64)
	case r.Operator == corev1.NodeSelectorOpLt && n > math.MinInt64:
		return between(math.MinInt64, n-1)
	case r.Operator == "Gte":
		return between(n, math.MaxInt64)
	case r.Operator == "Lte":
		return between(math.MinInt64, n)
	}
	return values{}
}

func (v values) has(value string) bool {
	if slices.Contains(v.listed, value) == v.except {
		return false
	}
	if !v.numeric {
		return true
	}
	n, err := strconv.ParseInt(value, 10, 64)
	return err == nil && v.least <= n && n <= v.most
}

// matches reports whether some labels have one of the values under a key.
func (v values) matches(labels map[string]string, key string) bool {
	if value, ok := labels[key]; ok {
		return v.has(value)
	}
	return v.absent
}

func (v values) isEmpty() bool { return !v.except && !v.absent && len(v.listed) == 0 }

func (v values) intersect(other values) values {
	out := values{absent: v.absent && other.absent}
	switch {
	case !v.except:
		out.listed = other.filter(v.listed)
	case !other.except:
		out.listed = v.filter(other.listed)
	default:
		out.listed, out.except = slices.Concat(v.listed, other.listed), true
		out.numeric = v.numeric || other.numeric
		out.least, out.most = math.MinInt64, math.MaxInt64
		for _, side := range []values{v, other} {
			if side.numeric {
				out.least, out.most = max(out.least, side.least), min(out.most, side.most)
			}
		}
		if out.least > out.most {
			return values{absent: out.absent}
		}
	}
	return out
}

// filter returns those of some values that v has, for reading.
func (v values) filter(all []string) []string {
	isOut := func(value string) bool { return !v.has(value) }
	if !slices.ContainsFunc(all, isOut) {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), isOut)
}

// choices returns values that a node could be given. Where any of very many would do, they
// are those of usual that will, or else one that is made up. It is empty if no label is needed.
func (v values) choices(usual []string) []string {
	if !v.except {
		return v.listed
	}
	if known := v.filter(usual); len(known) > 0 || v.absent && len(v.listed) == 0 {
		return known
	}
	first := int64(0)
	if v.numeric {
		first = min(max(v.least, 0), v.most)
	}
	for i := range int64(len(v.listed)) + 1 {
		if value := strconv.FormatInt(first+i, 10); v.has(value) {
			return []string{value}
		}
	}
	return nil
}

// aliases are the older and the storage drivers' spellings of well-known labels.
var aliases = map[string]string{
	"beta.kubernetes.io/arch":           corev1.LabelArchStable,
	"beta.kubernetes.io/os":             corev1.LabelOSStable,
	corev1.LabelInstanceType:            corev1.LabelInstanceTypeStable,
	corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion,
	corev1.LabelFailureDomainBetaZone:   corev1.LabelTopologyZone,
	"topology.ebs.csi.aws.com/zone":     corev1.LabelTopologyZone,
	"topology.disk.csi.azure.com/zone":  corev1.LabelTopologyZone,
	"topology.gke.io/zone":              corev1.LabelTopologyZone,
}

func canonical(key string) string {
	if known, ok := aliases[key]; ok {
		return known
	}
	return key
}

// A requirement is one of a pod's, or what is left of a pool's labels under one key.
type requirement struct {
	key string // canonical
	values
	written corev1.NodeSelectorRequirement
}

// A term is requirements that must all be met.
type term []requirement

func newTerm(expressions []corev1.NodeSelectorRequirement) term {
	t := make(term, len(expressions))
	for i, r := range expressions {
		t[i] = requirement{key: canonical(r.Key), values: valuesOf(r), written: r}
	}
	return t
}

// matches reports whether a node with some labels meets the term.
func (t term) matches(labels map[string]string) bool {
	return !slices.ContainsFunc(t, func(r requirement) bool { return !r.matches(labels, r.key) })
}
