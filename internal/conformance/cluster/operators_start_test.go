package cluster

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/util/cert"
)

// An operator is the manager of a custom kind, which is built from its Go module.
type operator struct {
	name, module, version string
	// These are folders of the module.
	command, crds, webhooks string
	// config is a format for its file, given the webhooks' port and the folder of their certificates.
	config string
	// flags are for a manager that has no webhooks.
	flags []string
	// denied is an object that only the webhook refuses.
	denied string
	draw   func(*drawing) (workload string, references []string)
	// needs is the manager of the objects that this one makes, if any.
	needs *operator
}

const managerConfig = `kind: Configuration
leaderElection: {leaderElect: false, resourceLock: leases, leaseDuration: 15s, renewDeadline: 10s, retryPeriod: 2s}
metrics: {bindAddress: "0"}
health: {healthProbeBindAddress: "0"}
clientConnection: {qps: 500, burst: 500}
`

const webhookConfig = `internalCertManagement: {enable: false}
webhook: {host: ` + loopback + `, port: %[1]s, certDir: %[2]q}
`

const anyPod = `{spec: {containers: [{name: a, image: a}]}}`

var (
	lwsOperator = operator{
		name: "LeaderWorkerSet", module: "sigs.k8s.io/lws", version: "v0.10.0", command: "cmd",
		crds: "config/crd/bases", webhooks: "config/webhook",
		config: "apiVersion: config.lws.x-k8s.io/v1alpha1\n" + managerConfig + webhookConfig,
		denied: leaderWorkerSet(`{name: denied}`, `leaderWorkerTemplate: {size: 0, workerTemplate: `+anyPod+`}`),
		draw:   (*drawing).leaderWorkerSet,
	}
	jobSetOperator = operator{
		name: "JobSet", module: "sigs.k8s.io/jobset", version: "v0.12.0",
		crds: "config/components/crd/bases", webhooks: "config/components/webhook",
		config: "apiVersion: config.jobset.x-k8s.io/v1alpha1\n" + managerConfig + webhookConfig,
		denied: jobSet(`{name: denied}`, `successPolicy: {operator: All, targetReplicatedJobs: [none]}`),
		draw:   (*drawing).jobSet,
	}
	rayOperator = operator{
		name: "KubeRay", module: "github.com/ray-project/kuberay/ray-operator", version: "v1.6.2",
		crds:  "config/crd/bases",
		flags: []string{"--metrics-addr=0", "--health-probe-bind-address=0", "--enable-leader-election=false"},
		draw:  (*drawing).ray,
	}
	trainerOperator = operator{
		name: "Trainer", module: "github.com/kubeflow/trainer/v2", version: "v2.2.1",
		command: "cmd/trainer-controller-manager", crds: "manifests/base/crds", webhooks: "manifests/base/webhook",
		config: "apiVersion: config.trainer.kubeflow.org/v1alpha1\n" + managerConfig +
			"certManagement: {enable: false}\nwebhook: {host: " + loopback + ", port: %[1]s} # reads %[2]s\n",
		denied: trainJob(`{name: denied}`, `runtimeRef: {name: none}`),
		draw:   (*drawing).trainJob,
		needs:  &jobSetOperator,
	}
)

// build returns the manager's program, which it keeps in the user's cache, and the folder of its source.
func (o *operator) build(ctx context.Context, t *testing.T) (program, source string) {
	cache, err := os.UserCacheDir()
	must(t, err)
	bin := filepath.Join(cache, "hwfit", "operators", o.name+"-"+o.version)
	run := func(args ...string) []byte {
		cmd := exec.CommandContext(ctx, "go", args...)
		cmd.Dir, cmd.Env, cmd.Stderr = t.TempDir(), append(os.Environ(), "GOBIN="+bin), os.Stderr
		out, err := cmd.Output()
		must(t, err)
		return out
	}
	command := path.Join(o.module, o.command)
	program = filepath.Join(bin, path.Base(command))
	if _, err := os.Stat(program); err != nil {
		run("install", command+"@"+o.version)
	}
	var module struct{ Dir string }
	must(t, json.Unmarshal(run("mod", "download", "-json", o.module+"@"+o.version), &module))
	return program, module.Dir
}

// startOperator installs the custom kinds and the webhooks, and runs the manager until the test ends.
func (c *controlPlane) startOperator(ctx context.Context, t *testing.T, o *operator) {
	if o.needs != nil {
		c.startOperator(ctx, t, o.needs)
	}
	program, source := o.build(ctx, t)
	crds, err := filepath.Glob(filepath.Join(source, o.crds, "*_*.yaml"))
	must(t, err)
	for _, file := range crds {
		for _, crd := range readObjects(t, file) {
			c.define(ctx, t, crd)
		}
	}

	env, err := exec.LookPath("env")
	must(t, err)
	manager := &controlPlane{bin: filepath.Dir(env), home: t.TempDir()}
	args := []string{"TMPDIR=" + manager.home, "KUBECONFIG=" + filepath.Join(c.home, "admin.kubeconfig"), program}
	if o.webhooks == "" {
		manager.start(ctx, t, "env", append(args, o.flags...)...)
		return
	}

	certs := filepath.Join("k8s-webhook-server", "serving-certs") // controller-runtime's default, under TMPDIR
	must(t, os.MkdirAll(filepath.Join(manager.home, certs), 0o700))
	chain, key, err := cert.GenerateSelfSignedCertKey(loopback, nil, nil)
	must(t, err)
	manager.write(t, filepath.Join(certs, "tls.crt"), string(chain))
	manager.write(t, filepath.Join(certs, "tls.key"), string(key))
	port := freePort(t)
	config := manager.write(t, "config.yaml", fmt.Sprintf(o.config, port, filepath.Join(manager.home, certs)))
	manager.start(ctx, t, "env", append(args, "--config="+config)...)

	for _, hooks := range readObjects(t, filepath.Join(source, o.webhooks, "manifests.yaml")) {
		hooks.SetName(strings.ToLower(o.name))
		pointWebhooks(hooks, "https://"+loopback+":"+port, chain)
		must(t, c.create(ctx, hooks, metav1.CreateOptions{}))
	}
	denied := parseObject(t, o.denied, "default")
	eventually(ctx, t, "the webhooks of "+o.name+" answer", func() error {
		err := c.create(ctx, denied, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err == nil || !strings.Contains(err.Error(), "denied the request") {
			return errors.Join(errors.New("the object was not denied"), err)
		}
		return nil
	})
}

// define creates a custom resource, and waits until a manager would discover it.
func (c *controlPlane) define(ctx context.Context, t *testing.T, crd *unstructured.Unstructured) {
	must(t, c.create(ctx, crd, metav1.CreateOptions{}))
	eventually(ctx, t, crd.GetName()+" is served", func() error {
		groups, err := restmapper.GetAPIGroupResources(c.client.Discovery())
		if err != nil {
			return err
		}
		resource := schema.ParseGroupResource(crd.GetName()).WithVersion("")
		_, err = restmapper.NewDiscoveryRESTMapper(groups).KindsFor(resource)
		return err
	})
}

// pointWebhooks has a configuration call a server in place of its Service, for all but the probe's pods.
func pointWebhooks(config *unstructured.Unstructured, server string, certificates []byte) {
	notProbe := map[string]any{"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": []any{"probe"}}
	for _, item := range config.Object["webhooks"].([]any) {
		hook := item.(map[string]any)
		path, _, _ := unstructured.NestedString(hook, "clientConfig", "service", "path")
		hook["clientConfig"] = map[string]any{
			"url": server + path, "caBundle": base64.StdEncoding.EncodeToString(certificates),
		}
		hook["namespaceSelector"] = map[string]any{"matchExpressions": []any{notProbe}}
		hook["timeoutSeconds"] = int64(30)
	}
}

func (c *controlPlane) create(ctx context.Context, obj *unstructured.Unstructured, options metav1.CreateOptions) error {
	resource, _ := meta.UnsafeGuessKindToResource(obj.GroupVersionKind())
	_, err := c.dynamic.Resource(resource).Namespace(obj.GetNamespace()).Create(ctx, obj, options)
	return err
}

func readObjects(t *testing.T, file string) (objects []*unstructured.Unstructured) {
	data, err := os.ReadFile(file)
	must(t, err)
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(data), 4096)
	for {
		obj := new(unstructured.Unstructured)
		err := decoder.Decode(obj)
		if errors.Is(err, io.EOF) {
			return objects
		}
		must(t, err)
		if obj.GetKind() != "" {
			objects = append(objects, obj)
		}
	}
}

func parseObject(t *testing.T, text, namespace string) *unstructured.Unstructured {
	obj := new(unstructured.Unstructured)
	must(t, yaml.Unmarshal([]byte("---\n"+text), obj))
	obj.SetNamespace(namespace)
	return obj
}
