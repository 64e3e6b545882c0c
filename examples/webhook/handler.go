package main

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate"
)

type handler struct {
	checker *validate.Checker
	synced  []func() bool
}

func newHandler(namespaces []string) (*handler, error) {
	checker, err := validate.New(validate.Options{ProfileNamespaces: namespaces})
	return &handler{checker: checker}, err
}

func (h *handler) ready(*http.Request) error {
	for _, synced := range h.synced {
		if !synced() {
			return errors.New("still reading the cluster")
		}
	}
	return nil
}

func (h *handler) admitWorkload(ctx context.Context, req admission.Request) admission.Response {
	if err := h.ready(nil); err != nil {
		return admission.Errored(http.StatusServiceUnavailable, err)
	}
	obj, err := decode(req.Object)
	var old *unstructured.Unstructured
	if err == nil && req.Operation == admissionv1.Update {
		old, err = decode(req.OldObject)
	}
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}

	// One kubectl apply can create a profile and its first user, faster than
	// the informer reports the profile. If it does not come, the refusal stands.
	var result profile.Result
	_ = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Second, true, func(context.Context) (bool, error) {
		result = h.checker.Admit(old, obj)
		return len(result.Errors) == 0 || result.Errors[0].Origin != profile.OriginMissing, nil
	})
	if result.Object == nil {
		return invalid(obj, result.Errors).WithWarnings(result.Warnings...)
	}

	patched, err := result.Object.MarshalJSON()
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	warnings := result.Warnings
	specChanged := old != nil && !reflect.DeepEqual(old.Object["spec"], result.Object.Object["spec"])
	if result.Profile != nil || specChanged && metav1.GetControllerOf(obj) == nil {
		warnings = append(warnings, h.placementWarnings(result.Object)...)
	}
	return admission.PatchResponseFromRaw(req.Object.Raw, patched).WithWarnings(warnings...)
}

// placementWarnings says why the pods of obj will not run. It changes obj.
func (h *handler) placementWarnings(obj *unstructured.Unstructured) (warnings []string) {
	// The checker is to judge the pods as they are, not to apply the profile again.
	for _, key := range []string{profile.NameAnnotation, profile.RecordAnnotation} {
		unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", key)
	}
	for _, finding := range h.checker.Check(obj).Findings {
		if finding.Severity != validate.Error {
			continue
		}
		warnings = append(warnings, oneLine(finding.Message))
		if finding.Fix != "" {
			warnings = append(warnings, oneLine("fix: "+finding.Fix))
		}
	}
	return warnings
}

// oneLine suits text to an HTTP header, in which a warning travels.
func oneLine(text string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(text, "\n", "; ")), " ")
}

// admitProfile refuses what the CRD's schema cannot, such as a default above the maximum.
func (h *handler) admitProfile(_ context.Context, req admission.Request) admission.Response {
	obj, err := decode(req.Object)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	p, err := h.checker.LoadProfile(obj)
	if problems, ok := errors.AsType[*profile.InvalidError](err); ok {
		return invalid(obj, problems.Errors)
	} else if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	return admission.Allowed("").WithWarnings(p.Warnings()...)
}

// decode stays unstructured, which keeps the fields that we do not know.
func decode(raw runtime.RawExtension) (*unstructured.Unstructured, error) {
	obj := &unstructured.Unstructured{}
	return obj, obj.UnmarshalJSON(raw.Raw)
}

// invalid refuses an object as the API server itself would.
func invalid(obj *unstructured.Unstructured, errs field.ErrorList) admission.Response {
	var response admission.Response
	response.Result = &apierrors.NewInvalid(obj.GroupVersionKind().GroupKind(), obj.GetName(), errs).ErrStatus
	return response
}
