package karpenter

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning"
	provisioned "sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/events"
	"sigs.k8s.io/karpenter/pkg/operator/options"
	"sigs.k8s.io/karpenter/pkg/scheduling"
)

// A server is a client that reads a cluster from memory. It has no running pod.
type server struct {
	client.Client
	cluster *cluster
	pending []corev1.Pod
}

func (s *server) Get(_ context.Context, key client.ObjectKey, _ client.Object, _ ...client.GetOption) error {
	return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
}

func (s *server) List(_ context.Context, list client.ObjectList, opts ...client.ListOption) error {
	switch list := list.(type) {
	case *v1.NodePoolList:
		(&v1.NodePoolList{Items: s.cluster.Pools}).DeepCopyInto(list)
	case *appsv1.DaemonSetList:
		(&appsv1.DaemonSetList{Items: s.cluster.Daemons}).DeepCopyInto(list)
	case *corev1.PodList:
		fields := new(client.ListOptions).ApplyOptions(opts).FieldSelector
		if fields != nil && fields.String() == "spec.nodeName=" {
			list.Items = s.pending
		}
	default:
		return fmt.Errorf("the fake client has no %T", list)
	}
	return nil
}

type silence struct{}

func (silence) Publish(...events.Event) {}

// A peer is Karpenter, with its default options, in one cluster.
type peer struct {
	ctx         context.Context
	server      *server
	state       *state.Cluster
	provisioner *provisioning.Provisioner
}

func newPeer(tb testing.TB, c *cluster, provider cloud) *peer {
	ctx := options.ToContext(log.IntoContext(tb.Context(), logr.Discard()), &options.Options{
		PreferencePolicy: options.PreferencePolicyRespect, MinValuesPolicy: options.MinValuesPolicyStrict,
		IgnoreDRARequests: true,
	})
	p := &peer{ctx: ctx, server: &server{cluster: c}}
	p.state = state.NewCluster(clock.RealClock{}, p.server, provider)
	for i := range c.Nodes {
		must(tb, p.state.UpdateNode(ctx, c.Nodes[i].DeepCopy()))
	}
	p.provisioner = provisioning.NewProvisioner(p.server, silence{}, provider, p.state, clock.RealClock{}, nil, nil)
	return p
}

// cloudFor offers each pool only the types that it allows, by Karpenter's own test. That
// changes no answer, and spares the provisioner most of its set-up for each pod.
func cloudFor(c *cluster) cloud {
	allowed := map[string][]*cloudprovider.InstanceType{}
	for i := range c.Pools {
		requirements := provisioned.NewNodeClaimTemplate(c.Pools[i].DeepCopy()).Requirements
		allowed[c.Pools[i].Name] = typesWhere(func(t *cloudprovider.InstanceType) bool {
			return t.Requirements.Intersects(requirements) == nil
		})
	}
	return cloud{types: func(pool *v1.NodePool) []*cloudprovider.InstanceType { return allowed[pool.Name] }}
}

// pendingPods returns the replicas of a workload, as the scheduler leaves those for which it has no node.
func pendingPods(d *appsv1.Deployment) (pods []corev1.Pod) {
	for i := range *d.Spec.Replicas {
		name := fmt.Sprint(d.Name, "-", i)
		pods = append(pods, corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: d.Namespace, Name: name, UID: types.UID(name), Labels: d.Spec.Template.Labels,
			},
			Spec: *d.Spec.Template.Spec.DeepCopy(),
			Status: corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
				{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable},
			}},
		})
	}
	return pods
}

func (p *peer) decide(tb testing.TB, d *appsv1.Deployment) answer {
	p.server.pending = pendingPods(d)
	results, err := p.provisioner.Schedule(p.ctx)
	must(tb, err)
	claims := results.NewNodeClaims
	if len(claims) == 0 || len(results.PodErrors) > 0 {
		return answer{}
	}
	for _, claim := range claims {
		if mayBeUseless(claim, &corev1.Pod{Spec: d.Spec.Template.Spec}) {
			return answer{isMisread: true}
		}
	}
	fullest := slices.MaxFunc(claims, func(a, b *provisioned.NodeClaim) int { return len(a.Pods) - len(b.Pods) })
	out := answer{Pool: fullest.NodePoolName, Nodes: len(claims)}
	for _, t := range fullest.InstanceTypeOptions {
		out.Types = append(out.Types, t.Name)
	}
	slices.Sort(out.Types)
	return out
}

// mayBeUseless reports whether kube-scheduler would refuse a pod a node that may be launched
// for it. Karpenter merges the requirements on a key, which can change what they mean.
func mayBeUseless(claim *provisioned.NodeClaim, pod *corev1.Pod) bool {
	wanted := nodeaffinity.GetRequiredNodeAffinity(pod)
	return slices.ContainsFunc(claim.InstanceTypeOptions, func(t *cloudprovider.InstanceType) bool {
		isUsable, _ := wanted.Match(launch(claim, t))
		return !isUsable
	})
}

// launch returns the node that the cloud makes for a claim.
func launch(claim *provisioned.NodeClaim, t *cloudprovider.InstanceType) *corev1.Node {
	labels := map[string]string{}
	requirements := scheduling.NewRequirements(claim.Requirements.Values()...)
	requirements.Add(t.Requirements.Values()...)
	for key, r := range requirements {
		// Karpenter takes any value, or any number. The first makes the test repeatable.
		values := strings.Fields("0 1 2 3 4 5")
		if r.Operator() == in {
			values = slices.Sorted(slices.Values(r.Values()))
		}
		if i := slices.IndexFunc(values, r.Has); i >= 0 {
			labels[key] = values[i]
		}
	}
	maps.Copy(labels, claim.Labels)
	for alias, key := range v1.NormalizedLabels {
		if value, ok := labels[key]; ok {
			labels[alias] = value
		}
	}
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: labels}}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
