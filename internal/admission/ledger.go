package admission

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hwfit/hwfit/internal/cow"
	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
)

// A Ledger tracks the use of quotas over the workloads of one run. A quota
// starts from its status, or without one from the running pods. Their scopes
// are not known, so a scoped quota without a status starts empty. A Ledger is
// not safe for concurrent use.
type Ledger struct {
	// HasDevicePlugin, if set, reports whether some node offers an extended resource. If none does
	// and a DeviceClass serves it, a pod that asks for it is charged for the claim that it gets.
	HasDevicePlugin func(corev1.ResourceName) bool

	policies          *Policies
	owner             *cow.Owner
	charged, refunded cow.Map[account, int64]
	released          cow.Map[podName, bool]
	claimed           cow.Map[podName, bool] // see [Ledger.MakeClaims]

	// Of the objects that are no pods:
	demands cow.Map[account, demand]
	created cow.Map[namespacedObject, bool]
}

// An account is one entry of one quota.
type account struct {
	quota Source
	entry corev1.ResourceName
}

type podName struct{ namespace, name string }

// Ledger returns a ledger on which nothing has been charged.
func (p *Policies) Ledger() *Ledger { return &Ledger{policies: p, owner: new(cow.Owner)} }

// Clone returns, in constant time, a ledger whose later changes are its own.
// From then on, l must not be changed.
func (l *Ledger) Clone() *Ledger {
	clone := *l
	clone.owner = new(cow.Owner)
	return &clone
}

// A Shortfall is an entry of a quota that has no room for all the pods. Of
// objects that are no pods, PerPod is what they need together.
type Shortfall struct {
	Source             Source
	Resource           corev1.ResourceName // as the quota names it
	Hard, Used, PerPod resource.Quantity
	// Fit is the number of pods that the entry has room for.
	Fit int
	// Never says that the pods would exceed Hard even if nothing were used.
	Never bool
	// OfClaims says that it is the pods' resource claims that count. The pods are created, and wait for them.
	OfClaims bool
}

// String returns a sentence that names the quota and the amounts.
func (s Shortfall) String() string {
	return fmt.Sprintf("%s allows %s of %s, of which %s is used, and each pod needs %s",
		s.Source, &s.Hard, s.Resource, &s.Used, &s.PerPod)
}

// Check returns how many of count admitted pods the quotas let in, and the
// entries that keep the others out, the tightest first.
func (l *Ledger) Check(pod *corev1.Pod, count int) (admitted int, short []Shortfall) {
	quotas := l.policies.Quotas(pod.Namespace)
	if len(quotas) == 0 {
		return count, nil
	}
	needs := newUsage(&pod.Spec)
	claims := l.claimsOfNew(pod.Namespace, &needs)
	admitted = count
	for _, q := range quotas {
		for _, entry := range sortedNames(q.Spec.Hard) {
			own := needs.of(entry)
			perPod := quantity.Add(own, claims.against(q, entry, l.policies))
			if perPod == 0 || !counts(q, &pod.Spec) {
				continue
			}
			hard := capped(q.Spec.Hard[entry])
			before := l.usedBefore(q, entry, l.policies.live().pods.total)
			used := l.demands.At(account{quotaSource(q), entry}).least(before)
			fit := max(hard-used, 0) / perPod
			if fit >= int64(count) || hard == math.MaxInt64 {
				continue
			}
			name, _ := parseEntry(entry)
			admitted = min(admitted, int(fit))
			short = append(short, Shortfall{
				Source:   quotaSource(q),
				Resource: entry,
				Hard:     resources.Quantity(name, hard),
				Used:     resources.Quantity(name, used),
				PerPod:   resources.Quantity(name, perPod),
				Fit:      int(fit),
				Never:    hard/perPod < int64(count),
				OfClaims: own == 0,
			})
		}
	}
	slices.SortStableFunc(short, func(a, b Shortfall) int { return cmp.Compare(a.Fit, b.Fit) })
	return admitted, short
}

// usedBefore returns the thousandths of an entry that are in use, but for the objects of [Ledger.Create].
// For a quota without a status it adds up the namespace by total.
func (l *Ledger) usedBefore(
	q *corev1.ResourceQuota, entry corev1.ResourceName, total func(string, corev1.ResourceName) int64,
) (used int64) {
	p := l.policies
	switch reported, ok := q.Status.Used[entry]; {
	case ok:
		used = capped(reported)
	case isScoped(q):
	case countsClaims(entry):
		used = quantity.Add(p.total(q, entry, p.live().pods.total), p.total(q, entry, p.objectsTotal))
	default:
		used = p.total(q, entry, total)
	}
	key := account{quotaSource(q), entry}
	return max(quantity.Add(used, l.charged.At(key))-l.refunded.At(key), 0)
}

// Charge counts admitted pods against the quotas of their namespace.
func (l *Ledger) Charge(pod *corev1.Pod, count int) { l.bookPods(&l.charged, pod, count) }

// ChargeFinished counts pods that have run to their end, which only [PodObjects] does.
func (l *Ledger) ChargeFinished(pod *corev1.Pod, count int) {
	for _, q := range l.policies.Quotas(pod.Namespace) {
		if count > 0 && counts(q, &pod.Spec) {
			l.book(&l.charged, q, &usage{finished: true}, claimUsage{}, count)
		}
	}
}

// Refund takes back a [Ledger.Charge].
func (l *Ledger) Refund(pod *corev1.Pod, count int) { l.bookPods(&l.refunded, pod, count) }

func (l *Ledger) bookPods(totals *cow.Map[account, int64], pod *corev1.Pod, count int) {
	if quotas := l.policies.Quotas(pod.Namespace); len(quotas) > 0 && count > 0 {
		needs := newUsage(&pod.Spec)
		claims := l.claimsOfNew(pod.Namespace, &needs)
		for _, q := range quotas {
			if counts(q, &pod.Spec) {
				l.book(totals, q, &needs, claims, count)
			}
		}
	}
}

// Release gives back what a running pod uses, as when its workload is replaced.
// For a pod that is unknown or already released nothing happens.
func (l *Ledger) Release(namespace, name string) {
	quotas, key := l.policies.Quotas(namespace), podName{orDefault(namespace), name}
	if len(quotas) == 0 || l.released.At(key) {
		return
	}
	held := l.policies.live().pods.usageOf(key)
	if held == nil {
		return
	}
	*l.released.Edit(l.owner, key) = true
	claims, areSupplied := l.claimsOfRunning(key, &held.usage)
	for _, q := range quotas {
		switch hasStatus := len(q.Status.Used) > 0; {
		case hasStatus, areSupplied && !isScoped(q): // if the pod may have counted, assume that it did
			l.book(&l.refunded, q, &held.usage, claims, 1)
		case !isScoped(q):
			l.book(&l.refunded, q, &held.usage, claimUsage{}, 1)
		}
	}
}

// Users returns the names of up to three running pods that take the most of an
// entry of a quota, the largest first, leaving out those released. It walks the
// pods of the namespace, so it is for messages. It names none for an entry that
// a scoped quota has.
func (l *Ledger) Users(namespace string, entry corev1.ResourceName) []string {
	for _, q := range l.policies.Quotas(namespace) {
		if _, has := q.Spec.Hard[entry]; has && isScoped(q) {
			return nil
		}
	}
	namespace = orDefault(namespace)
	isReleased := func(name string) bool { return l.released.At(podName{namespace, name}) }
	return l.policies.live().pods.largest(namespace, entry, isReleased)
}

// book adds the usage of so many pods, and of the claims of each, to the total of each entry of a quota.
func (l *Ledger) book(
	totals *cow.Map[account, int64], q *corev1.ResourceQuota, each *usage, claims claimUsage, pods int,
) {
	for entry := range q.Spec.Hard {
		total := totals.Edit(l.owner, account{quotaSource(q), entry})
		perPod := quantity.Add(each.of(entry), claims.against(q, entry, l.policies))
		*total = quantity.Add(*total, quantity.Mul(perPod, int64(pods)))
	}
}
