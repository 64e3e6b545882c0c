package accel

import (
	"strings"

	"github.com/hwfit/hwfit/internal/decode"
)

// hamiAnnotation is where HAMi registers a node's GPUs. It writes no labels.
const hamiAnnotation = "hami.io/node-nvidia-register"

// AnnotationKeys returns the keys of the node annotations that [Identify] reads,
// for a cache that drops the others.
func AnnotationKeys() []string { return []string{hamiAnnotation} }

type hamiDevice struct {
	Shares int    `json:"count"`
	Type   string `json:"type"`
	Mode   string `json:"mode"`
}

// parseHAMi reads a JSON list, or the older id,shares,MiB,cores,type,... records
// between colons, of which it returns those before a malformed one. The memory is
// left alone: HAMi can be set to overstate it.
func parseHAMi(text string) (devices []hamiDevice, ok bool) {
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		if decode.JSON([]byte(text), &devices) != nil {
			return nil, false
		}
		return devices, true
	}
	for entry := range strings.SplitSeq(text, ":") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		fields := strings.SplitN(entry, ",", 10)
		if len(fields) < 6 { // the type is whole only if a field follows it
			return devices, false
		}
		d := hamiDevice{Shares: number(fields[1]), Type: fields[4]}
		if len(fields) > 8 {
			d.Mode = fields[8]
		}
		devices = append(devices, d)
	}
	return devices, true
}

func (c *Catalog) readHAMi(e *evidence, text string) {
	devices, ok := parseHAMi(text)
	if ok {
		e.hamiDevices = len(devices)
	} else { // as when kubectl describe has cut it short
		e.notef("the annotation %s is malformed", hamiAnnotation)
		e.clues = append(e.clues, clue{key: &key{Key: Key{Role: RolePresent}}, reading: reading{vendor: NVIDIA}})
	}
	k := &key{Key: Key{Dialect: "hami", Role: RoleModel, Vendor: NVIDIA, Values: "product"}}
	for _, d := range devices {
		e.hamiShares = max(e.hamiShares, d.Shares)
		// The type is "NVIDIA-" and then the driver's name, with its spaces.
		product := strings.Join(strings.Fields(d.Type), "-")
		rest := strings.TrimPrefix(product, "NVIDIA-")
		if strings.HasPrefix(rest, "NVIDIA") || strings.HasPrefix(rest, "Tesla") {
			product = rest
		}
		cl := clue{key: k, name: hamiAnnotation, text: d.Type, reading: c.readModel(k, product), value: product}
		cl.vendor = NVIDIA
		if mode := Sharing(d.Mode); mode == MIG || mode == MPS {
			cl.sharing = mode
		}
		e.clues = append(e.clues, cl)
	}
}
