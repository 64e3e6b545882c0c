package devices

import (
	"encoding/binary"
	"maps"
	"slices"

	resourcev1 "k8s.io/api/resource/v1"
)

// A key is a sequence of values, encoded so that only equal sequences give equal keys.
type key []byte

func (k *key) addInt(n int64) { *k = binary.AppendVarint(*k, n) }

func (k *key) addBool(b bool) {
	if b {
		k.addInt(1)
	} else {
		k.addInt(0)
	}
}

func (k *key) addString(s string) {
	k.addInt(int64(len(s)))
	*k = append(*k, s...)
}

func (k *key) addNanos(n nanos) { *k = binary.AppendUvarint(binary.AppendUvarint(*k, n.high), n.low) }

func (k *key) addTaints(taints []resourcev1.DeviceTaint) {
	k.addInt(int64(len(taints)))
	for _, t := range taints {
		k.addString(t.Key)
		k.addString(t.Value)
		k.addString(string(t.Effect))
	}
}

func (k *key) addCounters(counters []counter) {
	k.addInt(int64(len(counters)))
	for _, c := range counters {
		k.addString(c.id.Value().set)
		k.addString(c.id.Value().name)
		k.addNanos(c.amount)
	}
}

func (k *key) addAmounts(a Amounts) {
	k.addInt(int64(len(a)))
	for _, name := range slices.Sorted(maps.Keys(a)) {
		amount := a[name]
		k.addString(string(name))
		k.addString(amount.String())
	}
}

// addCells adds a device's cell of each column.
func (k *key) addCells(t table, device int) {
	for _, c := range t {
		if cell := c.cell(device); cell != "" {
			k.addString(c.name.Value())
			k.addString(cell)
		}
	}
	k.addString("")
}
