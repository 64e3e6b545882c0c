package kueue

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/kinds"
)

// config is the configuration of Kueue's manager.
type config struct {
	APIVersion        string                `json:"apiVersion"`
	Namespace         string                `json:"namespace"`
	ManageUnlabelled  bool                  `json:"manageJobsWithoutQueueName"`
	ManagedNamespaces *metav1.LabelSelector `json:"managedJobsNamespaceSelector"`
	Integrations      struct {
		Frameworks []string `json:"frameworks"`
		External   []string `json:"externalFrameworks"`
	} `json:"integrations"`
	FairSharing *struct {
		Enable     bool     `json:"enable"` // v1beta1
		Strategies []string `json:"preemptionStrategies"`
	} `json:"fairSharing"`
	Resources struct {
		QuotaCheck      string           `json:"quotaCheckStrategy"`
		ExcludePrefixes []string         `json:"excludeResourcePrefixes"`
		Transformations []transformation `json:"transformations"`
		DeviceClasses   []deviceMapping  `json:"deviceClassMappings"`
	} `json:"resources"`
	Gates map[string]bool `json:"featureGates"`
}

type transformation struct {
	Input      corev1.ResourceName `json:"input"`
	Strategy   string              `json:"strategy"`
	MultiplyBy corev1.ResourceName `json:"multiplyBy"`
	Outputs    corev1.ResourceList `json:"outputs"`
}

type deviceMapping struct {
	Name    corev1.ResourceName `json:"name"`
	Classes []string            `json:"deviceClassNames"`
	Sources []struct{}          `json:"sources"` // counters or capacities, which are charged in place of devices
}

var configPath = field.NewPath("data").Key(kinds.KueueConfigKey)

func readConfig(d *document) *config {
	object := read[corev1.ConfigMap](d)
	if object == nil {
		return nil
	}
	var content map[string]any
	if yaml.Unmarshal([]byte(object.Data[kinds.KueueConfigKey]), &content) != nil {
		d.faults = append(d.faults, field.Invalid(configPath, field.OmitValueType{}, "must be a mapping in YAML"))
	}
	if content == nil {
		return nil
	}
	c := new(config)
	d.faults = append(d.faults, decode.Value(content, c, configPath)...)
	c.Namespace = cmp.Or(c.Namespace, d.ref.Namespace)
	if c.FairSharing != nil && !c.FairSharing.Enable && strings.HasSuffix(c.APIVersion, "/v1beta1") {
		c.FairSharing = nil
	}
	if c.Integrations.Frameworks == nil {
		c.Integrations.Frameworks = []string{"batch/job"}
	}
	return c
}

// defaultConfig stands in for one that was not supplied. It has every integration.
var defaultConfig = &config{Namespace: "kueue-system"}

func (q *Queues) settings() *config { return cmp.Or(q.config, defaultConfig) }

// enables is for the feature gates that are on by default.
func (c *config) enables(gate string) bool {
	on, isSet := c.Gates[gate]
	return on || !isSet
}

func (c *config) integrates(framework string) bool {
	return c == defaultConfig || slices.Contains(c.Integrations.Frameworks, framework)
}

func (c *config) ignoresUncovered() bool { return c.Resources.QuotaCheck == "IgnoreUndeclared" }

// mappingOf returns the mapping that has a DeviceClass, or nil.
func (c *config) mappingOf(class string) *deviceMapping {
	all := c.Resources.DeviceClasses
	if i := slices.IndexFunc(all, func(m deviceMapping) bool { return slices.Contains(m.Classes, class) }); i >= 0 {
		return &all[i]
	}
	return nil
}

func (s *Store) setConfig(c *config) { s.config, s.queues, s.opened = c, nil, nil }
