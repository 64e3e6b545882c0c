package kinds

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// ProgramDigest is the annotation that stands in for what a pod runs, which may hold
// secrets. It is a [Program] as text. Snapshots store it, so another form needs another key.
const ProgramDigest = "hwfit.io/program-digest"

// restartedAt is the annotation by which kubectl rollout restart changes a template.
const restartedAt = "kubectl.kubernetes.io/restartedAt"

// A Program has a short digest of each part of what a pod runs.
type Program map[part]string

// A part is an aspect of a pod, or of its container or volume of some name.
type part struct{ aspect, name string }

const (
	checksums = "checksums" // the annotations by which a chart restarts its pods
	restart   = "restart"
	mutated   = "mutated" // present if the pod shows that a webhook has changed it
	command   = "command"
	variables = "env"   // a digest of them all, and after a colon one of each name
	setup     = "setup" // probes, mounts and sources of variables
	source    = "volume"
)

// ProgramOf returns the program of a pod, whole or trimmed. It is empty if the pod does not show it.
func ProgramOf(pod *corev1.Pod) Program {
	if known := pod.Annotations[ProgramDigest]; known != "" {
		return ParseProgram(known)
	}
	if len(pod.Spec.Containers) == 0 || pod.Spec.Containers[0].Image == "" {
		return nil
	}
	p := Program{}
	p.add(part{aspect: checksums}, checksumsIn(pod.Annotations))
	if at := pod.Annotations[restartedAt]; at != "" {
		p.add(part{aspect: restart}, []string{at})
	}
	if showsWebhook(pod) {
		p[part{aspect: mutated}] = "true"
	}
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			p.addContainer(&containers[i])
		}
	}
	for i := range pod.Spec.Volumes {
		v := &pod.Spec.Volumes[i]
		if v.PersistentVolumeClaim == nil && v.Ephemeral == nil && !isInjectedVolume(v.Name) {
			p.add(part{source, v.Name}, volumeWords(&v.VolumeSource))
		}
	}
	return p
}

func (p Program) add(to part, words []string) {
	if len(words) > 0 {
		p[to] = shortDigest(words...)
	}
}

func (p Program) addContainer(c *corev1.Container) {
	p.add(part{command, c.Name}, slices.Concat(c.Command, []string{""}, c.Args))
	p.add(part{setup, c.Name}, setupWords(c))
	var env, names []string
	for _, v := range c.Env {
		if !isInjectedVariable(v.Name) {
			env = append(env, v.Name+"="+v.Value+referenceOf(v.ValueFrom))
			names = append(names, shortDigest(v.Name)[:4])
		}
	}
	if len(env) > 0 {
		p[part{variables, c.Name}] = shortDigest(env...) + ":" + strings.Join(names, ",")
	}
}

func checksumsIn(annotations map[string]string) (words []string) {
	for key, value := range annotations {
		if strings.HasPrefix(key, "checksum") {
			words = append(words, key+"="+value)
		}
	}
	slices.Sort(words)
	return words
}

func referenceOf(from *corev1.EnvVarSource) string {
	switch {
	case from == nil:
	case from.SecretKeyRef != nil:
		return "secret " + from.SecretKeyRef.Name + " " + from.SecretKeyRef.Key
	case from.ConfigMapKeyRef != nil:
		return "configMap " + from.ConfigMapKeyRef.Name + " " + from.ConfigMapKeyRef.Key
	case from.FieldRef != nil:
		return "field " + from.FieldRef.FieldPath
	}
	return ""
}

func setupWords(c *corev1.Container) (words []string) {
	for i, probe := range []*corev1.Probe{c.StartupProbe, c.LivenessProbe, c.ReadinessProbe} {
		if probe != nil {
			words = append(words, strconv.Itoa(i), actionOf(&probe.ProbeHandler), timingOf(probe))
		}
	}
	for _, mount := range c.VolumeMounts {
		if !isInjectedVolume(mount.Name) {
			words = append(words, mount.Name, mount.MountPath, mount.SubPath, strconv.FormatBool(mount.ReadOnly))
		}
	}
	for _, from := range c.EnvFrom {
		if from.SecretRef != nil {
			words = append(words, "secret", from.SecretRef.Name, from.Prefix)
		}
		if from.ConfigMapRef != nil {
			words = append(words, "configMap", from.ConfigMapRef.Name, from.Prefix)
		}
	}
	return words
}

func actionOf(h *corev1.ProbeHandler) string {
	switch {
	case h.Exec != nil:
		return "exec " + strings.Join(h.Exec.Command, "\x00")
	case h.HTTPGet != nil:
		get := h.HTTPGet
		return string(cmp.Or(get.Scheme, corev1.URISchemeHTTP)) + " " + get.Port.String() + " " + cmp.Or(get.Path, "/")
	case h.TCPSocket != nil:
		return "tcp " + h.TCPSocket.Port.String()
	case h.GRPC != nil:
		return "grpc " + strconv.Itoa(int(h.GRPC.Port))
	}
	return ""
}

// timingOf fills in the API server's defaults.
func timingOf(p *corev1.Probe) string {
	return fmt.Sprint(p.InitialDelaySeconds, cmp.Or(p.TimeoutSeconds, 1), cmp.Or(p.PeriodSeconds, 10),
		cmp.Or(p.SuccessThreshold, 1), cmp.Or(p.FailureThreshold, 3))
}

// volumeWords says where a volume comes from, in fields that the API server does not default.
func volumeWords(v *corev1.VolumeSource) []string {
	switch {
	case v.ConfigMap != nil:
		return []string{"configMap", v.ConfigMap.Name}
	case v.Secret != nil:
		return []string{"secret", v.Secret.SecretName}
	case v.HostPath != nil:
		return []string{"hostPath", v.HostPath.Path}
	case v.NFS != nil:
		return []string{"nfs", v.NFS.Server, v.NFS.Path}
	case v.Image != nil:
		return []string{"image", path.Base(v.Image.Reference)} // admission may send it to a mirror
	case v.CSI != nil:
		return []string{"csi", v.CSI.Driver, fmt.Sprint(v.CSI.VolumeAttributes)}
	case v.Projected != nil:
		return projectedWords(v.Projected)
	case v.EmptyDir != nil, *v == corev1.VolumeSource{}:
		dir := cmp.Or(v.EmptyDir, new(corev1.EmptyDirVolumeSource))
		size := cmp.Or(dir.SizeLimit, new(resource.Quantity))
		return []string{"emptyDir", string(dir.Medium), strconv.FormatInt(size.Value(), 10)}
	}
	return []string{"other"}
}

func projectedWords(v *corev1.ProjectedVolumeSource) []string {
	words := []string{"projected"}
	for _, from := range v.Sources {
		if from.ConfigMap != nil {
			words = append(words, "configMap", from.ConfigMap.Name)
		}
		if from.Secret != nil {
			words = append(words, "secret", from.Secret.Name)
		}
	}
	return words
}

func shortDigest(words ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(words, "\x00")))
	return hex.EncodeToString(sum[:4])
}

// String returns a word "aspect/name=digest" for each part.
func (p Program) String() string {
	words := make([]string, 0, len(p))
	for part, digest := range p {
		words = append(words, strings.TrimSuffix(part.aspect+"/"+part.name, "/")+"="+digest)
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}

// ParseProgram is the inverse of [Program.String].
func ParseProgram(text string) Program {
	p := Program{}
	for word := range strings.FieldsSeq(text) {
		if key, digest, ok := strings.Cut(word, "="); ok {
			aspect, name, _ := strings.Cut(key, "/")
			p[part{aspect, name}] = digest
		}
	}
	return p
}

// Annotations returns those that a trimmed pod keeps.
func (p Program) Annotations() map[string]string {
	if len(p) == 0 {
		return nil
	}
	return map[string]string{ProgramDigest: p.String()}
}

// Restart returns a digest of the time of the last restart by kubectl, or nothing.
func (p Program) Restart() string { return p[part{aspect: restart}] }

// IsMutated reports whether the pod shows that a webhook has changed it, which may then have added anything.
func (p Program) IsMutated() bool { return p[part{aspect: mutated}] != "" }

// IsRestartedBy reports whether a template has new values in the annotations that serve to restart pods.
// One that does not write the time of a restart leaves it as it is.
func (p Program) IsRestartedBy(written Program) bool {
	isNewTime := written.Restart() != "" && written.Restart() != p.Restart()
	return isNewTime || written[part{aspect: checksums}] != p[part{aspect: checksums}]
}

// Lacks reports whether something is written that a running pod does not have. The pod may have more.
func (p Program) Lacks(written Program) bool {
	for part, digest := range written {
		if own := p[part]; own != digest && !mayHaveGrown(part.aspect, digest, own) {
			return true
		}
	}
	return false
}

// mayHaveGrown reports whether two digests may differ only by what the pod was given later.
func mayHaveGrown(aspect, written, own string) bool {
	switch aspect {
	case command, source:
		return false
	case variables:
		has, wants := namesIn(own), namesIn(written)
		return len(has) > len(wants) && len(without(wants, has)) == 0
	case setup:
		return own != "" // a mesh rewrites probes, and an injector adds mounts
	}
	return true
}

// Exceeds reports whether a running pod has something that is not written, and that a webhook is unlikely to have
// added. A webhook that leaves no mark still acts on the other workloads of the namespace, which neighbours returns.
func (p Program) Exceeds(written Program, neighbours func() []Program) bool {
	exceeds := false
	for part, own := range p {
		isOfPod := part.name == ""
		switch {
		case isOfPod, own == written[part]:
		case part.aspect == variables:
			exceeds = exceeds || dropsVariable(namesIn(own), namesIn(written[part]), neighbours)
		case part.aspect != setup && allHave(neighbours(), part):
			return false // an injected container or volume, which may come with anything
		default:
			exceeds = true
		}
	}
	return exceeds
}

func allHave(programs []Program, part part) bool {
	return len(programs) > 0 && !slices.ContainsFunc(programs, func(p Program) bool { return p[part] == "" })
}

// dropsVariable allows for webhooks, which add variables of any name before or after those that are written.
func dropsVariable(has, wants []string, neighbours func() []Program) bool {
	if !strings.Contains(strings.Join(has, ","), strings.Join(wants, ",")) {
		return true
	}
	others, unshared := neighbours(), without(has, wants)
	for _, other := range others {
		for part, digest := range other {
			if part.aspect == variables {
				unshared = without(unshared, namesIn(digest))
			}
		}
	}
	return len(others) > 0 && len(unshared) > 0
}

func namesIn(digest string) []string {
	_, names, found := strings.Cut(digest, ":")
	if !found {
		return nil
	}
	return strings.Split(names, ",")
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}
