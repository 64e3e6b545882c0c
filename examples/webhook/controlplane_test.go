package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

const loopback = "127.0.0.1"

// A controlPlane is etcd, kube-apiserver, kube-controller-manager,
// kube-scheduler and the webhook, all on loopback. No kubelet runs, so pods are
// bound and go no further.
type controlPlane struct {
	client.Client
	bin, home, kubeconfig string
	stopWebhook           func()
}

func startControlPlane(t *testing.T) *controlPlane {
	c := &controlPlane{bin: os.Getenv("KUBEBUILDER_ASSETS"), home: t.TempDir()}
	if c.bin == "" {
		const why = "KUBEBUILDER_ASSETS must name a folder with etcd, kubectl and the Kubernetes server binaries"
		if os.Getenv("CI") != "" {
			t.Fatal(why)
		}
		t.Skip(why)
	}
	ctrl.SetLogger(logr.Discard())

	env := &envtest.Environment{
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: 2 * time.Minute,
		ControlPlaneStopTimeout:  time.Minute,
		CRDDirectoryPaths:        []string{"../../profile/schema/hardwareprofile.crd.yaml", "testdata/crds.yaml"},
		ErrorIfCRDPathMissing:    true,
		WebhookInstallOptions: envtest.WebhookInstallOptions{
			Paths: []string{"deploy/4-webhooks.yaml"}, LocalServingHost: loopback,
		},
	}
	env.ControlPlane.GetAPIServer().Configure().
		Set("bind-address", loopback).Set("advertise-address", loopback).Set("endpoint-reconciler-type", "none").
		Set("disable-admission-plugins", "ServiceAccount,TaintNodesByCondition")
	config, err := env.Start()
	t.Cleanup(func() {
		if err := env.Stop(); err != nil {
			t.Error(err)
		}
	})
	must(t, err)
	c.Client, err = client.New(config, client.Options{})
	must(t, err)
	c.kubeconfig = filepath.Join(c.home, "kubeconfig")
	must(t, os.WriteFile(c.kubeconfig, env.KubeConfig, 0o600))

	c.start(t, "kube-scheduler")
	c.start(t, "kube-controller-manager", "--controllers=deployment,replicaset,job")
	c.kubectl(t, "", "apply", "-f", "deploy/1-rbac.yaml")
	c.kubectl(t, "", "apply", "-f", "deploy/3-server.yaml", "--dry-run=server")

	// The webhook has the rights that the manifests give it, and no more.
	account, err := env.AddUser(envtest.User{Name: "system:serviceaccount:hwfit:webhook"}, nil)
	must(t, err)
	serving := env.WebhookInstallOptions
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() {
		stopped <- run(ctx, account.Config(), options{
			server: webhook.Options{
				Host: loopback, Port: serving.LocalServingPort, CertDir: serving.LocalServingCertDir,
			},
			probes:     "0",
			namespaces: []string{"hwfit"},
		})
	}()
	c.stopWebhook = sync.OnceFunc(func() {
		stop()
		must(t, <-stopped)
	})
	t.Cleanup(c.stopWebhook)
	eventually(t, "the webhook answers", func() error {
		return c.refuses(pod("probe", "no-such-profile"), "not found")
	})
	return c
}

func (c *controlPlane) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	args = append([]string{"--kubeconfig=" + c.kubeconfig}, args...)
	cmd := exec.CommandContext(ctx, filepath.Join(c.bin, program), args...)
	cmd.Env = []string{"HOME=" + c.home}
	return cmd
}

// start runs a component, which listens on no port, until the test ends.
func (c *controlPlane) start(t *testing.T, program string, args ...string) {
	var log bytes.Buffer
	cmd := c.command(t.Context(), program, append(args, "--secure-port=0", "--leader-elect=false")...)
	cmd.Stderr = &log
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // the end of the test has killed it
		if t.Failed() {
			t.Logf("%s ended with:\n%s", program, log.Bytes()[max(0, log.Len()-1000):])
		}
	})
}

// try runs kubectl, on a manifest if there is one, and returns all that it prints.
func (c *controlPlane) try(manifest string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := c.command(ctx, "kubectl", args...)
	if manifest != "" {
		cmd.Args, cmd.Stdin = append(cmd.Args, "-f", "-"), strings.NewReader(manifest)
	}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (c *controlPlane) kubectl(t *testing.T, manifest string, args ...string) string {
	t.Helper()
	out, err := c.try(manifest, args...)
	if err != nil {
		t.Fatalf("kubectl %s: %v\n%s", args, err, out)
	}
	return out
}

// refuses checks that a manifest is refused, in the given words.
func (c *controlPlane) refuses(manifest string, words ...string) error {
	out, err := c.try(manifest, "apply", "--dry-run=server")
	if err == nil {
		return fmt.Errorf("not refused: %s", out)
	}
	return mentions(out, words...)
}

// preview returns what the API server would store, and its warnings.
func (c *controlPlane) preview(manifest string) string {
	out, _ := c.try(manifest, "create", "--dry-run=server", "-o", "yaml")
	return out
}

func mentions(text string, words ...string) error {
	for _, word := range words {
		if !strings.Contains(text, word) {
			return fmt.Errorf("no %q in: %s", word, text)
		}
	}
	return nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		if err := check(); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("waiting until %s: %v", what, err)
		}
	}
}
