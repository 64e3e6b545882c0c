// Command webhook is an admission webhook that injects hardware profiles,
// enforces their bounds, and warns when the pods cannot be placed.
package main

import (
	"context"
	"flag"
	"os"

	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

type options struct {
	server     webhook.Options
	probes     string   // the address of /readyz
	namespaces []string // of the shared profiles
}

func main() {
	var o options
	flag.StringVar(&o.server.CertDir, "cert-dir", "/certs", "the folder with tls.crt and tls.key")
	flag.IntVar(&o.server.Port, "port", webhook.DefaultPort, "the port to serve on")
	flag.StringVar(&o.probes, "probe-address", ":8081", "the address of /readyz")
	flag.Func("profile-namespace", "a namespace of shared profiles; may be repeated", func(namespace string) error {
		o.namespaces = append(o.namespaces, namespace)
		return nil
	})
	flag.Parse()
	ctrl.SetLogger(zap.New())

	if err := run(ctrl.SetupSignalHandler(), ctrl.GetConfigOrDie(), o); err != nil {
		ctrl.Log.Error(err, "stopped")
		os.Exit(1)
	}
}

func run(ctx context.Context, config *rest.Config, o options) error {
	h, err := newHandler(o.namespaces)
	if err != nil {
		return err
	}
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Cache:                  cache.Options{DefaultTransform: h.checker.Transform},
		WebhookServer:          webhook.NewServer(o.server),
		HealthProbeBindAddress: o.probes,
		Metrics:                metrics.Options{BindAddress: "0"},
	})
	if err != nil {
		return err
	}
	for _, kind := range h.checker.Kinds() {
		if err := h.watch(ctx, manager, kind); err != nil {
			return err
		}
	}
	for _, name := range h.checker.ConfigMaps() {
		if err := h.watchConfigMap(ctx, manager, name); err != nil {
			return err
		}
	}
	server := manager.GetWebhookServer()
	server.Register("/workloads", &webhook.Admission{Handler: admission.HandlerFunc(h.admitWorkload)})
	server.Register("/profiles", &webhook.Admission{Handler: admission.HandlerFunc(h.admitProfile)})
	if err := manager.AddReadyzCheck("informers", h.ready); err != nil {
		return err
	}
	return manager.Start(ctx)
}
