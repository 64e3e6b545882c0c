package workload

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const boosterLabel = kthenaGroup + "/model-name"

var backendAt = specAt.Child("backend")

// boosterRoles lists the types of worker that each type of backend runs.
var boosterRoles = map[string][]string{
	"vLLM":              {"server"},
	"vLLMDisaggregated": {"prefill", "decode"},
}

type modelBoosterSpec struct {
	Backend *boosterBackend `json:"backend"`
}

type boosterBackend struct {
	Type             string          `json:"type"`
	Replicas         *int32          `json:"replicas"`
	CacheURI         string          `json:"cacheURI"`
	SchedulerName    string          `json:"schedulerName"`
	RuntimeClassName *string         `json:"runtimeClassName"`
	Workers          []boosterWorker `json:"workers"`
}

type boosterWorker struct {
	Type        string                      `json:"type"`
	Replicas    *int32                      `json:"replicas"`
	Pods        *int32                      `json:"pods"`
	Resources   corev1.ResourceRequirements `json:"resources"`
	Affinity    *corev1.Affinity            `json:"affinity"`
	Tolerations []corev1.Toleration         `json:"tolerations"`
}

func (w *boosterWorker) role() string { return cmp.Or(w.Type, "server") }

func readModelBooster(b *builder, spec *modelBoosterSpec) {
	b.selectBy(boosterLabel, b.name)
	backend := spec.Backend
	if backend == nil || boosterRoles[backend.Type] == nil {
		b.caveat(backendAt, "only a backend of the type vLLM or vLLMDisaggregated is known")
		return
	}

	workersAt := backendAt.Child("workers")
	at := itemsAt(workersAt, "type", backend.Workers, func(w *boosterWorker) string { return w.Type })
	for _, role := range boosterRoles[backend.Type] {
		i := backend.lastWorker(role)
		if i < 0 {
			b.refuse(field.Required(b.path(workersAt), "a "+backend.Type+" backend needs a worker of the type "+role))
			continue
		}
		b.addBoosterWorker(backend, &backend.Workers[i], at[i])
	}
}

// lastWorker returns the index of the worker that the controller takes for a role, or -1.
func (backend *boosterBackend) lastWorker(role string) int {
	for i, worker := range slices.Backward(backend.Workers) {
		if worker.role() == role {
			return i
		}
	}
	return -1
}

func (b *builder) addBoosterWorker(backend *boosterBackend, worker *boosterWorker, at Location) {
	s := b.add(worker.role(), &corev1.PodSpec{
		Containers:       []corev1.Container{{Name: "engine", Resources: worker.Resources}},
		Affinity:         worker.Affinity,
		Tolerations:      worker.Tolerations,
		SchedulerName:    cmp.Or(backend.SchedulerName, "volcano"),
		RuntimeClassName: backend.RuntimeClassName,
	}, at)
	s.merged = true
	s.setMain(0)
	s.Resources = at.Child("resources")
	s.setReadOnly(noPlace, PartNodeSelector, PartResourceClaims)
	s.comesFrom(backendAt.Child("schedulerName"), "spec.schedulerName")
	s.comesFrom(backendAt.Child("runtimeClassName"), "spec.runtimeClassName")
	s.label(boosterLabel, b.name)
	if claim, ok := strings.CutPrefix(backend.CacheURI, "pvc://"); ok {
		s.mountClaim("weights", strings.Trim(claim, "/"), backendAt.Child("cacheURI"))
	}

	size := 1
	if worker.role() == "server" { // only a server spans nodes
		size = max(b.count(worker.Pods, 1, at, "pods"), 1)
	}
	replicas := times(b.count(backend.Replicas, 1, backendAt, "replicas"), b.count(worker.Replicas, 0, at, "replicas"))
	b.scale(s, times(replicas, size), at.Child("replicas"))
	b.groupLast(replicas, size, "")
}
