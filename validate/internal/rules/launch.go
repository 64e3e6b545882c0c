package rules

import (
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/launch"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/workload"
)

// A gpuServer is a model server, in a container that asks for GPUs.
type gpuServer struct {
	launch.Server
	container podspec.Container
	gpus      int64
}

// serversOf leaves out other accelerators, where a rank may take a part of one device.
func (c *Context) serversOf(s *prepare.Set) (servers []gpuServer) {
	vendor := c.View.Catalog.Resource(s.Request.Device).Vendor
	if vendor != accel.NVIDIA && vendor != accel.AMD {
		return nil
	}
	for container := range podspec.Containers(s.Pod) {
		gpus := container.Request(s.Request.Device) / podspec.Unit
		if gpus == 0 {
			continue
		}
		if server, ok := launch.Read(container.Container, gpus); ok {
			servers = append(servers, gpuServer{server, container, gpus})
		}
	}
	return servers
}

func checkParallelism(c *Context, s *prepare.Set) {
	for _, server := range c.serversOf(s) {
		container := server.container
		if server.Ranks <= server.gpus || server.MaySpread || c.hasPeers() || seesOtherGPUs(container) {
			continue
		}
		by := text.Names(server.By)
		message := fmt.Sprintf("%s needs %d GPUs for its %s, but container %s has %d %s, so it fails at every start",
			server.Name, server.Ranks, by, container.Name, server.gpus, s.Request.Device)
		advice := fmt.Sprintf("ask for %d %s, or lower %s if the model fits in %s",
			server.Ranks, s.Request.Device, by, text.Count(int(server.gpus), "GPU"))
		c.report(s.Path(container.RequestPath(s.Request.Device)), message, advice)
	}
}

// hasPeers reports whether the pods work together, so that a server may start ranks in others.
func (c *Context) hasPeers() bool {
	w := c.Object.Workload
	isSeveral := func(g workload.Group) bool {
		return len(g.Members) > 1 || len(g.Members) == 1 && g.Members[0].Count > 1
	}
	isWholeOfSeveral := w.Whole && (len(c.Object.Sets) > 1 || c.Object.Sets[0].Count > 1)
	return w.Kind.Group == "ray.io" || isWholeOfSeveral || slices.ContainsFunc(w.Groups, isSeveral)
}

func seesOtherGPUs(container podspec.Container) bool {
	sc := container.SecurityContext
	isPrivileged := sc != nil && sc.Privileged != nil && *sc.Privileged
	overrides := func(v corev1.EnvVar) bool { return v.Name == "NVIDIA_VISIBLE_DEVICES" }
	return isPrivileged || len(container.Resources.Claims) > 0 || slices.ContainsFunc(container.Env, overrides)
}

// mountSharedMemory are the API groups and kinds whose controllers mount /dev/shm themselves.
var mountSharedMemory = []string{
	"ray.io", "apps.nvidia.com", "nvidia.com", "kubeai.org", "kaito.sh", "RayClusterFleet", "LLMInferenceService",
}

func checkSharedMemory(c *Context, s *prepare.Set) {
	kind := c.Object.Kind
	isMounted := slices.Contains(mountSharedMemory, kind.Group) || slices.Contains(mountSharedMemory, kind.Kind)
	if s.Request.Count < 2 || s.Pod.Spec.HostIPC || isMounted {
		return
	}
	for _, server := range c.serversOf(s) {
		container, ranks := server.container, min(server.Ranks, server.gpus)
		if ranks < 2 || !lacksSharedMemory(container) {
			continue
		}
		message := fmt.Sprintf("%s runs %d ranks in container %s with only the default 64Mi of /dev/shm, and may crash",
			server.Name, ranks, container.Name)
		c.report(s.Path(container.Path()), message, text.Lines("mount memory there",
			"under "+s.Path("spec.volumes")+":", "- {name: shm, emptyDir: {medium: Memory}}",
			"under "+s.Path(container.Path()+".volumeMounts")+":", "- {name: shm, mountPath: /dev/shm}"))
	}
}

func lacksSharedMemory(container podspec.Container) bool {
	provides := func(m corev1.VolumeMount) bool {
		at := path.Clean(m.MountPath)
		return at == "/dev/shm" || at == "/dev"
	}
	avoids := func(v corev1.EnvVar) bool { return v.Name == "NCCL_SHM_DISABLE" && v.Value != "0" }
	return !slices.ContainsFunc(container.VolumeMounts, provides) && !slices.ContainsFunc(container.Env, avoids)
}
