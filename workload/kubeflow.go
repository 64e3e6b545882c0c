package workload

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	trainingPrefix = "training.kubeflow.org/"
	jobRoleLabel   = trainingPrefix + "job-role"
)

type notebookSpec struct {
	Template struct {
		Spec corev1.PodSpec `json:"spec"`
	} `json:"template"`
}

func readNotebook(b *builder, spec *notebookSpec) {
	s := b.add(mainSet, &spec.Template.Spec, templateAt.Child("spec"))
	b.chooseMain(s, b.name)
	s.Count, s.metadata = 1, At("metadata")
	s.label("statefulset", b.name, "notebook-name", b.name)
	s.Controller = s.ownLabels()
	s.labelAll(b.Meta.Labels)
	b.asStatefulSet(s)
	b.selectBy("notebook-name", b.name)
	_, b.Suspended = b.Meta.Annotations["kubeflow-resource-stopped"]
}

// roleAt returns the location of the replica spec that a set of a training job comes from.
func roleAt(s *PodSet) Location { return s.Spec.parent().parent() }

// findMisplaced records the pod fields of the object at the location, which should have none.
func (b *builder) findMisplaced(at Location) { b.decode(at, new(struct{})) }

// checkRoles returns what refines a job of the training operator. Every pod needs
// the named container. With no roles given, any will do.
func checkRoles(container string, roles ...string) func(*builder) {
	return func(b *builder) {
		b.findMisplaced(specAt)
		if len(b.sets) == 0 {
			b.refuse(field.Required(b.path(specAt), "it needs a replica spec with a pod template"))
		}
		for _, s := range b.sets {
			key := roleAt(s).last.field
			isRole := func(role string) bool { return strings.EqualFold(role, key) }
			if roles != nil && !slices.ContainsFunc(roles, isRole) {
				b.refuse(field.NotSupported(b.path(roleAt(s)), key, roles))
			}
			if indexOf(s.Declared.Containers, container) < 0 {
				b.refuse(field.Required(b.path(s.Spec.Child("containers")), "one must be named "+container))
			}
			b.findMisplaced(roleAt(s))
		}
		b.chooseMaster()
	}
}

// refinePyTorchJob has the workers wait for the master, if there is one.
func refinePyTorchJob(b *builder) {
	checkRoles("pytorch", "Master", "Worker")(b)
	if !slices.ContainsFunc(b.sets, func(s *PodSet) bool { return s.Name == "master" }) {
		return
	}
	for _, s := range b.sets {
		if s.Name == "worker" {
			s.addInitContainer(sized("init-pytorch", cpuAndMemory("50m", "10Mi"), cpuAndMemory("100m", "20Mi")))
		}
	}
}

// chooseMaster labels the pod that leads a training job.
func (b *builder) chooseMaster() {
	var master *PodSet
	for _, s := range b.sets {
		switch {
		case s.Name != "master" && s.Name != "chief":
		case master != nil:
			b.refuse(field.Forbidden(b.path(roleAt(s)), "a job may have a Chief or a Master, but not both"))
		default:
			master = s
		}
	}
	kind := b.Kind.Kind
	if master != nil {
		master.label(jobRoleLabel, "master")
		if master.Count != 1 && (kind == "PyTorchJob" || kind == "XGBoostJob") {
			b.refuse(field.Invalid(master.CountPath, master.Count, "must be 1"))
		}
		return
	}
	for _, s := range b.sets {
		s.vary(jobRoleLabel) // the first worker stands in for the master
	}
	if kind == "XGBoostJob" && len(b.sets) > 0 {
		b.refuse(field.Required(b.path(roleAt(b.sets[0]).parent().Child("Master")), ""))
	}
}

// refineMPIJob goes by the version: v1 is the training operator's, and v2beta1 the MPI operator's.
func refineMPIJob(b *builder) {
	var spec struct {
		LauncherIsWorker bool `json:"runLauncherAsWorker"`
	}
	b.decode(specAt, &spec)
	isV2 := b.object["apiVersion"] == kubeflowGroup+"/v2beta1"
	operator, roleLabel := "mpijob-controller", trainingPrefix+"replica-type"
	if isV2 {
		operator, roleLabel = "mpi-operator", jobRoleLabel
	}
	own := []string{trainingPrefix + "job-name", b.name, trainingPrefix + "operator-name", operator}
	b.selectBy(own...)

	for _, s := range b.sets {
		b.findMisplaced(roleAt(s))
		s.Rivals = nil
		s.setMain(0)
		s.label(append(own, roleLabel, s.Name)...)
		if isV2 && s.Name == "worker" && s.Count == 0 {
			b.refuse(field.Invalid(s.CountPath, 0, "must be at least 1; leave Worker out for a job with none"))
		}
	}
	if len(b.sets) == 0 {
		return
	}
	launcher := b.sets[0]
	switch {
	case launcher.Name != "launcher":
		b.refuse(field.Required(b.path(roleAt(launcher).parent().Child("Launcher")), ""))
	case launcher.Count != 1:
		b.refuse(field.Invalid(launcher.CountPath, launcher.Count, "must be 1"))
	case isV2:
		launcher.Auxiliary = launcher.Auxiliary && !spec.LauncherIsWorker
	default:
		size := cpuAndMemory("100m", "512Mi")
		size[corev1.ResourceEphemeralStorage] = resource.MustParse("5Gi")
		launcher.addInitContainer(sized("kubectl-delivery", size, size))
	}
}
