package workload

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

type llmScheduler struct {
	Replicas *int32          `json:"replicas"`
	Template *corev1.PodSpec `json:"template"`
	Config   any             `json:"config"`
	Pool     struct {
		Ref *named `json:"ref"`
	} `json:"pool"`
	Tokenizer *struct {
		Template *corev1.PodSpec `json:"template"`
	} `json:"tokenizer"`
}

// scheduler adds the router's endpoint picker and its tokenizer.
func (l llmService) scheduler(layers []*llmScheduler) {
	var replicas *int32
	var config any
	tokenizer := false
	for _, next := range layers {
		if next.Pool.Ref != nil {
			return // an existing pool has a scheduler of its own
		}
		replicas = cmp.Or(next.Replicas, replicas)
		tokenizer = tokenizer || next.Tokenizer != nil
		if next.Config != nil {
			config = next.Config
		}
	}
	if layers == nil {
		return
	}
	add := func(name string, at Location, component string, requests, limits [2]string) *PodSet {
		s := l.pod(name, at.Child("template"), name, component)
		if l.config(presetPrefix+name) == nil {
			s.fillDefaults(cpuAndMemory(requests[0], requests[1]), cpuAndMemory(limits[0], limits[1]))
		}
		s.Auxiliary, s.Count = true, 1
		l.dropExpressions(s)
		l.asDeployment(s, nil)
		return s
	}
	at := specAt.Child("router", "scheduler")
	s := add("scheduler", at, llmPartOf+"-router-scheduler", [2]string{"1", "2Gi"}, [2]string{"6", "16Gi"})
	l.scale(s, l.count(replicas, 1, at, "replicas"), at.Child("replicas"))

	text, _ := json.Marshal(config)
	plugins := string(text)
	if strings.Contains(plugins, "predicted-latency-producer") {
		l.addLatencyPredictor(s)
	}
	if tokenizer || strings.Contains(plugins, "token-producer") || strings.Contains(plugins, "precise-prefix-cache") {
		add("tokenizer", at.Child("tokenizer"), "tokenizer", [2]string{"1", "4Gi"}, [2]string{"4", "12Gi"})
	}
}

// addLatencyPredictor adds the containers of the preset for the plugin that predicts latency.
func (l llmService) addLatencyPredictor(s *PodSet) {
	containers := []corev1.Container{
		sized("training-server", cpuAndMemory("2", "4Gi"), cpuAndMemory("4", "8Gi")),
		sized("prediction-server", cpuAndMemory("8", "4Gi"), cpuAndMemory("28", "8Gi")),
	}
	if preset := l.config(presetPrefix + "scheduler-latency-predictor"); preset != nil {
		scheduler := cmp.Or(preset.spec.(*llmSpec).Router.Scheduler, &llmScheduler{})
		containers = cmp.Or(scheduler.Template, &corev1.PodSpec{}).Containers
	}
	for _, c := range containers {
		s.addContainer(c)
	}
}

// addRoutingSidecar adds the proxy that the stock presets give the pods that decode.
func (s *PodSet) addRoutingSidecar() {
	const name = "llm-d-routing-sidecar"
	s.addInitContainer(corev1.Container{Name: name})
	spec := &s.Template.Spec
	spec.InitContainers = slices.Clone(spec.InitContainers)
	spec.InitContainers[indexOf(spec.InitContainers, name)].RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
}
