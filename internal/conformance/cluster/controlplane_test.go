package cluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/keyutil"
)

const loopback = "127.0.0.1"

// A controlPlane is etcd, kube-apiserver, kube-controller-manager and
// kube-scheduler on loopback, and a cache of all that they hold.
type controlPlane struct {
	bin, home string
	client    kubernetes.Interface
	dynamic   dynamic.Interface
	caches    map[string]cache.Indexer // by kind
	probed    atomic.Pointer[time.Time]
}

const kubeconfig = `apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: "https://%s:%s", certificate-authority: apiserver.crt}}]
users: [{name: test, user: {token: %s}}]
`

const schedulerConfig = `apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: %q, qps: 1000, burst: 1000}
leaderElection: {leaderElect: false}
parallelism: 1
podInitialBackoffSeconds: 1
podMaxBackoffSeconds: 1
`

var controllers = []string{
	"deployment", "replicaset", "statefulset", "daemonset", "job",
	"resourcequota", "horizontalpodautoscaling", "persistentvolume-binder", "resource-claim-controller",
}

// startControlPlane starts one that runs until the test ends.
func startControlPlane(ctx context.Context, t *testing.T) *controlPlane {
	c := &controlPlane{bin: os.Getenv("KUBEBUILDER_ASSETS"), home: t.TempDir()}
	if c.bin == "" {
		t.Skip("KUBEBUILDER_ASSETS must name a folder with etcd and the Kubernetes server binaries")
	}
	c.startAPIServer(ctx, t)
	c.authorizeComponents(ctx, t)

	components := filepath.Join(c.home, "components.kubeconfig")
	c.start(ctx, t, "kube-scheduler", "--secure-port=0",
		"--config="+c.write(t, "scheduler.yaml", fmt.Sprintf(schedulerConfig, components)),
		// Else each pod that leaves has the Pending pods of every scenario tried again at once.
		"--feature-gates=SchedulerPopFromBackoffQ=false")
	c.start(ctx, t, "kube-controller-manager", "--secure-port=0", "--leader-elect=false",
		"--kubeconfig="+components, "--kube-api-qps=1000", "--kube-api-burst=1000",
		"--controllers="+strings.Join(controllers, ","),
		"--horizontal-pod-autoscaler-sync-period=1s", "--resource-quota-sync-period=10s",
		"--pvclaimbinder-sync-period=2s")

	c.watch(ctx, t)
	c.startProbe(ctx, t)
	return c
}

func (c *controlPlane) startAPIServer(ctx context.Context, t *testing.T) {
	etcd, peer := "http://"+loopback+":"+freePort(t), "http://"+loopback+":"+freePort(t)
	c.start(ctx, t, "etcd", "--data-dir=etcd", "--unsafe-no-fsync",
		"--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)

	pem, err := keyutil.MakeEllipticPrivateKeyPEM()
	must(t, err)
	key := c.write(t, "accounts.key", string(pem))
	port, admin, components := freePort(t), rand.Text(), rand.Text()
	tokens := c.write(t, "tokens.csv", admin+",admin,1,system:masters\n"+components+",components,2\n")
	c.write(t, "components.kubeconfig", fmt.Sprintf(kubeconfig, loopback, port, components))
	adminConfig := c.write(t, "admin.kubeconfig", fmt.Sprintf(kubeconfig, loopback, port, admin))
	c.start(ctx, t, "kube-apiserver", "--etcd-servers="+etcd, "--cert-dir="+c.home,
		"--bind-address="+loopback, "--advertise-address="+loopback, "--secure-port="+port,
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
		"--token-auth-file="+tokens, "--authorization-mode=RBAC", "--enable-priority-and-fairness=false",
		"--service-account-key-file="+key, "--service-account-signing-key-file="+key,
		"--service-account-issuer=https://"+loopback,
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection")

	eventually(ctx, t, "the API server is ready", func() error { return c.connect(ctx, adminConfig) })
}

func (c *controlPlane) connect(ctx context.Context, kubeconfig string) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	c.dynamic, err = dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	config.ContentType = runtime.ContentTypeProtobuf
	c.client, err = kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	return c.client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
}

// authorizeComponents lets the scheduler and the controllers write all that they
// need but events, which nothing reads and which would be a third of the writes.
func (c *controlPlane) authorizeComponents(ctx context.Context, t *testing.T) {
	all := []string{"*"}
	name := metav1.ObjectMeta{Name: "components"}
	role := &rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{
		{Verbs: []string{"get", "list", "watch"}, APIGroups: all, Resources: all},
		{Verbs: all, APIGroups: []string{"apps", "batch", "autoscaling", "resource.k8s.io"}, Resources: all},
		{Verbs: all, APIGroups: []string{""}, Resources: []string{
			"pods", "pods/binding", "persistentvolumes", "persistentvolumeclaims", "*/status",
		}},
	}}
	_, err := c.client.RbacV1().ClusterRoles().Create(ctx, role, metav1.CreateOptions{})
	must(t, err)
	_, err = c.client.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: name,
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "components"}},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
	}, metav1.CreateOptions{})
	must(t, err)
}

// watch fills the caches, in which the objects are indexed by their scenario.
func (c *controlPlane) watch(ctx context.Context, t *testing.T) {
	factory := informers.NewSharedInformerFactory(c.client, 0)
	c.caches = map[string]cache.Indexer{}
	for _, k := range kinds {
		generic, err := factory.ForResource(k.resource())
		must(t, err)
		informer := generic.Informer()
		must(t, informer.AddIndexers(cache.Indexers{scenarioLabel: scenarioOf}))
		must(t, informer.SetTransform(func(item any) (any, error) {
			obj := item.(object)
			obj.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind)
			obj.SetManagedFields(nil)
			return obj, nil
		}))
		c.caches[k.Kind] = informer.GetIndexer()
	}
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())
}

func scenarioOf(item any) ([]string, error) {
	obj := item.(object)
	if obj.GetNamespace() != "" {
		return []string{obj.GetNamespace()}, nil
	}
	return []string{obj.GetLabels()[scenarioLabel]}, nil
}

// start runs a program until the context or the test ends.
func (c *controlPlane) start(ctx context.Context, t *testing.T, program string, args ...string) {
	log, err := os.Create(filepath.Join(c.home, program+".log"))
	must(t, err)
	ctx, stop := context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, filepath.Join(c.bin, program), args...)
	cmd.Dir = c.home
	cmd.Env = []string{"HOME=" + c.home, "GOGC=400"}
	cmd.Stderr = log
	t.Cleanup(func() {
		stop()
		_ = cmd.Wait() // it was killed
		log.Close()
		if cmd.ProcessState != nil && cmd.ProcessState.Exited() {
			out, _ := os.ReadFile(log.Name())
			t.Errorf("%s ended early with:\n%s", program, out[max(0, len(out)-2000):])
		}
	})
	must(t, cmd.Start())
}

func (c *controlPlane) write(t *testing.T, name, content string) (path string) {
	path = filepath.Join(c.home, name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", loopback+":0")
	must(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(ctx context.Context, t *testing.T, what string, check func() error) {
	t.Helper()
	var last error
	err := wait.PollUntilContextTimeout(ctx, tick, patience, true, func(context.Context) (bool, error) {
		last = check()
		return last == nil, nil
	})
	if err != nil {
		t.Fatalf("waiting until %s: %v", what, last)
	}
}
