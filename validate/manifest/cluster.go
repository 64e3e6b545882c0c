package manifest

import (
	"bytes"
	"iter"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/nodepool"
)

var (
	nodeType = metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}
	podType  = metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}
)

// ReadCluster is [Read] for what a cluster holds: the output of kubectl get, a
// snapshot, or nodes written by hand. Nodes and pods come in Object, as a
// *corev1.Node or *corev1.Pod with only the fields that hwfit reads. Other
// kinds come in JSON. An annotation of each pod has a digest of what it runs, which
// is read from the first pod of each revision of a controller.
//
// A node's allocatable resources default to its capacity, and pods to 110. A
// node with [CountAnnotation] comes as that many nodes.
//
// An empty list comes as skipped, with its JSON: a checker that is given an empty
// PodList knows that there are no pods. A snapshot of a later format gives an error.
//
// Keeping the documents of a large dump costs far more than keeping a cluster,
// so use each one and let it go. To that end, the nodes and pods of a long list
// do not keep their text, and Locate returns where they start.
func ReadCluster(inputs ...Input) iter.Seq[Document] {
	return func(yield func(Document) bool) {
		room, programs := nodepool.MaxNodes, newPrograms()
		for d := range inParallel(inputs, func(p *piece) []Document { return p.clusterDocuments(programs) }) {
			if pod, ok := d.Object.(*corev1.Pod); ok {
				programs.share(pod)
			}
			if !expandPool(d, &room, yield) {
				return
			}
		}
	}
}

func (p *piece) clusterDocuments(ps *programs) []Document {
	needsProgram := func(pod *corev1.Pod) bool { return ps.mustRead(pod, p) }
	// Most of a dump is pods, and decoding one checks its syntax as well.
	switch d, isJSON := p.plainJSON(); {
	case isJSON && d.TypeMeta == podType && d.Skipped == "":
		if d := p.decoded(d, needsProgram); d.Err == nil {
			if p.form == jsonItem {
				p.chunk.release() // the document does not keep its text
			}
			return []Document{d}
		}
	case p.form == yamlItems && !p.irregular && bytes.HasPrefix(p.text, []byte("- ")):
		if documents, ok := p.decodeThinned(needsProgram); ok {
			return documents
		}
	default:
		return p.decodeAll(needsProgram)
	}
	return p.decodeAll(func(*corev1.Pod) bool { return true }) // for the fault as it is written
}

// decodeThinned is decodeAll for a run of YAML items. It reports false at any fault.
func (p *piece) decodeThinned(needsProgram func(*corev1.Pod) bool) ([]Document, bool) {
	items := splitItems(p.text)
	thinned := p.withText(thinPods(items, podShape()))
	documents := thinned.decodeAll(func(*corev1.Pod) bool { return false })
	if len(documents) != len(items) {
		return nil, false
	}
	for i, d := range documents {
		if d.Err != nil {
			return nil, false
		}
		if pod, ok := d.Object.(*corev1.Pod); ok && needsProgram(pod) {
			again := p.withText(thinPods(items[i:i+1], programShape())).documents()
			if len(again) != 1 || again[0].Err != nil || decodeProgram(again[0].JSON, pod) != nil {
				return nil, false
			}
		}
	}
	return documents, true
}

// withText returns a piece in the same place.
func (p *piece) withText(text []byte) *piece {
	return &piece{
		file: p.file, start: p.start, source: p.source, text: text, form: p.form, list: p.list,
		foreign: p.foreign, kustomization: p.kustomization,
	}
}

// decodeAll parses the piece, and decodes its nodes and pods.
func (p *piece) decodeAll(needsProgram func(*corev1.Pod) bool) []Document {
	documents := p.documents()
	for i, d := range documents {
		switch {
		case d.Err != nil || d.Skipped != "":
		case d.TypeMeta == podType || d.TypeMeta == nodeType:
			documents[i] = p.decoded(d, needsProgram)
		case isRecord(d):
			if _, err := contentsOf(d); err != nil {
				documents[i] = d.refused(err)
			}
		default:
			if err := misspelt(d.TypeMeta); err != nil {
				documents[i] = d.refused(err)
			}
		}
	}
	return documents
}

// misspelt returns an error for a type that is nearly one that hwfit reads, and
// would otherwise be passed over like all the kinds that it does not.
func misspelt(typ metav1.TypeMeta) error {
	meansCore := !strings.Contains(typ.APIVersion, "/") || strings.HasPrefix(typ.APIVersion, "core/")
	if typ.Kind == nodeType.Kind && meansCore {
		return field.NotSupported(field.NewPath("apiVersion"), typ.APIVersion, []string{nodeType.APIVersion})
	}
	written := typ.GroupVersionKind()
	for _, kind := range kinds.All {
		nearly := strings.EqualFold(kind.Kind, written.Kind) && strings.EqualFold(kind.Group, written.Group)
		if nearly && kind.Kind != written.Kind {
			return field.NotSupported(field.NewPath("kind"), typ.Kind, []string{kind.Kind})
		}
	}
	return nil
}

// decoded returns a node's or a pod's document with Object in place of JSON.
func (p *piece) decoded(d Document, needsProgram func(*corev1.Pod) bool) Document {
	var err error
	if d.TypeMeta == podType {
		d.Object, err = decodePodAndProgram(d.JSON, needsProgram)
	} else {
		d.Object, err = decodeNode(d.JSON)
	}
	if err != nil {
		return d.refused(err)
	}
	d.JSON = nil
	if p.form != yamlText && p.form != jsonText {
		d.Locate = position{d.Line, 1}.locate
	}
	return d
}

func decodePodAndProgram(data []byte, needsProgram func(*corev1.Pod) bool) (*corev1.Pod, error) {
	pod, err := decodePod(data)
	if err == nil && needsProgram(pod) {
		err = decodeProgram(data, pod)
	}
	return pod, err
}

// refused returns d as a malformed document, at the field that err names first.
func (d Document) refused(err error) Document {
	var at position
	at.line, at.column = d.Locate(decode.FirstPath(err))
	d.JSON, d.Object, d.Err, d.Line, d.Locate = nil, nil, err, at.line, at.locate
	return d
}
