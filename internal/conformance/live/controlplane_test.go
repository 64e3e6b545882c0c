package live

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/util/keyutil"
)

const loopback = "127.0.0.1"

// A controlPlane has three users, each with a context of its name. Only admin has any rights at first.
type controlPlane struct {
	bin, home, kubeconfig string
}

var users = []string{"admin", "reader", "nodes-only"}

// startAPIServer starts one that runs until the test ends, and builds hwfit as a plugin of kubectl.
func startAPIServer(t testing.TB) *controlPlane {
	c := &controlPlane{bin: os.Getenv("KUBEBUILDER_ASSETS"), home: t.TempDir()}
	if c.bin == "" {
		t.Skip("KUBEBUILDER_ASSETS must name a folder with etcd, kubectl and the Kubernetes server binaries")
	}
	build := exec.CommandContext(t.Context(), "go", "build", "-C", "../../..", "-o", c.plugin(), "./cmd/hwfit")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	etcd, peer := "http://"+freeAddress(t), "http://"+freeAddress(t)
	c.start(t, "etcd", "--data-dir=etcd", "--unsafe-no-fsync",
		"--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)

	pem, err := keyutil.MakeEllipticPrivateKeyPEM()
	must(t, err)
	key, address := c.write(t, "accounts.key", string(pem)), freeAddress(t)
	c.start(t, "kube-apiserver", "--etcd-servers="+etcd, "--cert-dir="+c.home,
		"--bind-address="+loopback, "--advertise-address="+loopback,
		"--secure-port="+strings.TrimPrefix(address, loopback+":"),
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
		"--token-auth-file="+c.addUsers(t, address), "--authorization-mode=RBAC",
		"--service-account-key-file="+key, "--service-account-signing-key-file="+key,
		"--service-account-issuer=https://"+loopback,
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition")
	eventually(t, "the API server is ready", func() bool { return c.kubectl(t, "", "get --raw /readyz").status == 0 })
	return c
}

func (c *controlPlane) plugin() string { return filepath.Join(c.home, "kubectl-hwfit") }

// addUsers writes the kubeconfig, and returns the file of tokens.
func (c *controlPlane) addUsers(t testing.TB, address string) string {
	var tokens, contexts, credentials string
	for i, user := range users {
		token, group := rand.Text(), "users"
		if user == "admin" {
			group = "system:masters"
		}
		tokens += strings.Join([]string{token, user, strconv.Itoa(i), group}, ",") + "\n"
		contexts += fmt.Sprintf("- {name: %s, context: {cluster: test, user: %[1]s}}\n", user)
		credentials += fmt.Sprintf("- {name: %s, user: {token: %s}}\n", user, token)
	}
	c.kubeconfig = c.write(t, "kubeconfig", `apiVersion: v1
kind: Config
current-context: admin
clusters: [{name: test, cluster: {server: "https://`+address+`", certificate-authority: apiserver.crt}}]
contexts:
`+contexts+"users:\n"+credentials)
	return c.write(t, "tokens.csv", tokens)
}

func (c *controlPlane) startControllers(t testing.TB) {
	common := []string{"--secure-port=0", "--leader-elect=false", "--kubeconfig=" + c.kubeconfig}
	c.start(t, "kube-scheduler", common...)
	c.start(t, "kube-controller-manager",
		append(common, "--controllers=deployment,replicaset,statefulset,daemonset,job,resourcequota")...)
}

func (c *controlPlane) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(c.bin, program), args...)
	cmd.Dir = c.home
	cmd.Env = []string{"HOME=" + c.home, "PATH=" + c.home, "KUBECONFIG=" + c.kubeconfig}
	return cmd
}

func (c *controlPlane) start(t testing.TB, program string, args ...string) {
	cmd := c.command(t.Context(), program, args...)
	var log bytes.Buffer
	cmd.Stderr = &log
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // the test's context has killed it
		if cmd.ProcessState.Exited() {
			t.Errorf("%s ended early with:\n%s", program, log.Bytes()[max(0, log.Len()-2000):])
		}
	})
}

type output struct {
	status         int
	stdout, stderr string
}

// kubectl runs it, or hwfit as its plugin.
func (c *controlPlane) kubectl(t testing.TB, stdin, line string) output {
	var stdout, stderr strings.Builder
	cmd := c.command(t.Context(), "kubectl", strings.Fields(line)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return output{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// expect is kubectl for a command that must exit with a status.
func (c *controlPlane) expect(t testing.TB, status int, stdin, line string) output {
	t.Helper()
	out := c.kubectl(t, stdin, line)
	if out.status != status {
		t.Fatalf("kubectl %s: exit %d, want %d\n%s%s", line, out.status, status, out.stdout, out.stderr)
	}
	return out
}

func (c *controlPlane) write(t testing.TB, name, content string) (path string) {
	path = filepath.Join(c.home, name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func read(t testing.TB, path string) string {
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func freeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", loopback+":0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}
