package kinds

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// ProgramDigest is the annotation that stands in for what a pod runs, which may
// hold secrets. Its first word covers the pod's checksum annotations. Each container has
// a word "name:command:variables:count", with two digests and the number of its variables.
// Snapshots store it, so a digest of another form needs another key.
const ProgramDigest = "hwfit.io/program-digest"

// ProgramOf returns the annotations that a pod keeps: its [ProgramDigest], if it runs anything to tell it by.
func ProgramOf(annotations map[string]string, containers []corev1.Container) map[string]string {
	if known := annotations[ProgramDigest]; known != "" {
		return map[string]string{ProgramDigest: known}
	}
	if len(containers) == 0 || containers[0].Image == "" {
		return nil
	}
	var checksums []string // by which a chart restarts its pods when their configuration changes
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if strings.HasPrefix(key, "checksum") {
			checksums = append(checksums, key, annotations[key])
		}
	}
	words := []string{shortDigest(checksums)}
	for i := range containers {
		c := &containers[i]
		command := slices.Concat(c.Command, []string{""}, c.Args)
		var variables []string
		for _, v := range c.Env {
			if !isInjected(v.Name) {
				variables = append(variables, v.Name, v.Value)
			}
		}
		count := strconv.Itoa(len(variables) / 2)
		words = append(words, c.Name+":"+shortDigest(command)+":"+shortDigest(variables)+":"+count)
	}
	return map[string]string{ProgramDigest: strings.Join(words, " ")}
}

func shortDigest(words []string) string {
	sum := sha256.Sum256([]byte(strings.Join(words, "\x00")))
	return hex.EncodeToString(sum[:4])
}

// isInjected reports whether common webhooks, or a controller, set a variable.
func isInjected(name string) bool {
	return slices.ContainsFunc([]string{
		"AWS_ROLE_", "AWS_WEB_", "AWS_STS_", "AWS_CONTAINER_", "AWS_REGION", "AWS_DEFAULT_REGION", "AZURE_",
		"OTEL_", "DD_", "JAVA_TOOL_OPTIONS", "NODE_OPTIONS", "KUBERNETES_", "JOB_COMPLETION_INDEX",
	}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// RunsAnother reports whether a pod with a [ProgramDigest] runs something else than is written.
// The pod may have more containers and more variables, as admission adds some.
func RunsAnother(digest string, written *corev1.Pod) bool {
	has := strings.Fields(digest)
	wants := strings.Fields(ProgramOf(written.Annotations, written.Spec.Containers)[ProgramDigest])
	if len(has) == 0 || len(wants) == 0 {
		return false
	}
	isMissing := func(want string) bool {
		return !slices.ContainsFunc(has[1:], func(word string) bool { return covers(word, want) })
	}
	return has[0] != wants[0] || slices.ContainsFunc(wants[1:], isMissing)
}

// covers compares the words of two containers.
func covers(running, written string) bool {
	const command, count = 1, 3
	has, wants := strings.Split(running, ":"), strings.Split(written, ":")
	if len(has) != len(wants) || !slices.Equal(has[:command+1], wants[:command+1]) {
		return false
	}
	more, _ := strconv.Atoi(has[count])
	fewer, _ := strconv.Atoi(wants[count])
	return running == written || more > fewer
}
