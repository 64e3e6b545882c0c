package manifest

import (
	"iter"
	"slices"
	"strings"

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
// kinds come in JSON.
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
		room := nodepool.MaxNodes
		for d := range inParallel(inputs, (*piece).clusterDocuments) {
			if !expandPool(d, &room, yield) {
				return
			}
		}
	}
}

func (p *piece) clusterDocuments() []Document {
	// Most of a dump is pods, and decoding one checks its syntax as well.
	if d, ok := p.plainJSON(); ok && d.TypeMeta == podType && d.Skipped == "" {
		if d := p.decoded(d); d.Err == nil {
			return []Document{d}
		}
	}
	if whole := p.text; p.form == yamlItems && !p.irregular {
		p.text = thinPods(whole)
		if documents := p.decodeAll(); !slices.ContainsFunc(documents, func(d Document) bool { return d.Err != nil }) {
			return documents
		}
		p.text = whole // for the fault as it is written
	}
	return p.decodeAll()
}

// decodeAll parses the piece, and decodes its nodes and pods.
func (p *piece) decodeAll() []Document {
	documents := p.documents()
	for i, d := range documents {
		switch {
		case d.Err != nil || d.Skipped != "":
		case d.TypeMeta == podType || d.TypeMeta == nodeType:
			documents[i] = p.decoded(d)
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
func (p *piece) decoded(d Document) Document {
	var err error
	if d.TypeMeta == podType {
		d.Object, err = decodePod(d.JSON)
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

// refused returns d as a malformed document, at the field that err names first.
func (d Document) refused(err error) Document {
	var at position
	at.line, at.column = d.Locate(decode.FirstPath(err))
	d.JSON, d.Object, d.Err, d.Line, d.Locate = nil, nil, err, at.line, at.locate
	return d
}
