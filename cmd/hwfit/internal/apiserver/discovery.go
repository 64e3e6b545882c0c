package apiserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hwfit/hwfit/internal/kinds"
)

// A resource is where the server has the objects of a kind.
type resource struct {
	schema.GroupVersionResource
	kind string
	// With a name, only the objects of that name are listed.
	namespace, name string
}

func (r resource) path() string {
	if r.namespace != "" {
		return path.Join(pathOf(r.GroupVersion()), "namespaces", r.namespace, r.Resource)
	}
	return path.Join(pathOf(r.GroupVersion()), r.Resource)
}

// String names the resource as kubectl and RBAC do.
func (r resource) String() string { return path.Join(r.GroupResource().String(), r.name) }

func pathOf(gv schema.GroupVersion) string {
	if gv.Group == "" {
		return path.Join("/api", gv.Version)
	}
	return path.Join("/apis", gv.Group, gv.Version)
}

// wantedKinds returns the rows of the table that a cluster may have, by API group.
func wantedKinds() map[string][]*kinds.Kind {
	byGroup := map[string][]*kinds.Kind{}
	for _, kind := range kinds.All {
		if kind.Role != kinds.Record {
			byGroup[kind.Group] = append(byGroup[kind.Group], kind)
		}
	}
	return byGroup
}

// servedVersions returns those of each API group, the most preferred first.
func (c *Client) servedVersions(ctx context.Context) (map[string][]string, error) {
	var list metav1.APIGroupList
	if err := c.discover(ctx, "/apis", &list); err != nil {
		return nil, err
	}
	versions := map[string][]string{"": {"v1"}}
	for _, group := range list.Groups {
		for _, v := range group.Versions {
			if v == group.PreferredVersion {
				versions[group.Name] = slices.Insert(versions[group.Name], 0, v.Version)
			} else {
				versions[group.Name] = append(versions[group.Name], v.Version)
			}
		}
	}
	return versions, nil
}

// resourcesOf finds some kinds of a group, each in the first of the versions that has it.
// It leaves out those that are not installed.
func (c *Client) resourcesOf(ctx context.Context, wanted []*kinds.Kind, versions []string) ([]resource, error) {
	var found []resource
	for _, version := range versions {
		if len(wanted) == 0 {
			break
		}
		gv := schema.GroupVersion{Group: wanted[0].Group, Version: version}
		var served metav1.APIResourceList
		err := c.discover(ctx, pathOf(gv), &served)
		wasRemoved := statusOf(err) == http.StatusNotFound && gv.Group != ""
		if err != nil && !wasRemoved {
			return nil, err
		}
		for _, r := range served.APIResources {
			i := slices.IndexFunc(wanted, func(kind *kinds.Kind) bool { return kind.Kind == r.Kind })
			if isSubresource := strings.Contains(r.Name, "/"); i >= 0 && !isSubresource {
				found = append(found, resource{GroupVersionResource: gv.WithResource(r.Name), kind: r.Kind})
				wanted = slices.Delete(slices.Clone(wanted), i, i+1)
			}
		}
	}
	return found, nil
}

var errNotKubernetes = errors.New("the answer is not that of a Kubernetes API server")

func (c *Client) discover(ctx context.Context, path string, into runtime.Object) error {
	body, err := c.get(ctx, path, nil, 0)
	if err == nil && json.Unmarshal(body, into) != nil {
		err = errNotKubernetes
	}
	if err != nil {
		return fmt.Errorf("asking for %s: %w", path, err)
	}
	return nil
}
