package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hwfit/hwfit/validate/manifest"
)

// A fakeServer lists the objects of a dump as an API server does, and serves only their kinds.
type fakeServer struct {
	*httptest.Server
	kubeconfig string

	mu       sync.Mutex
	objects  map[schema.GroupVersionKind][]*unstructured.Unstructured
	requests []string
	fault    fault
}

// A fault answers a request in the server's place, or reports false. It is called with the lock held.
type fault func(s *fakeServer, w http.ResponseWriter, r *http.Request) bool

const fakeKubeconfig = `apiVersion: v1
kind: Config
current-context: test
contexts:
- {name: test, context: {cluster: test}}
- {name: prefixed, context: {cluster: prefixed}}
clusters:
- {name: test, cluster: {server: %q}}
- {name: prefixed, cluster: {server: %q}}
`

func serve(t *testing.T, dump string, f fault) *fakeServer {
	t.Helper()
	s := &fakeServer{fault: f, objects: map[schema.GroupVersionKind][]*unstructured.Unstructured{
		{Version: "v1", Kind: "Node"}: nil, {Version: "v1", Kind: "Pod"}: nil, {Version: "v1", Kind: "ConfigMap"}: nil,
	}}
	objects, err := manifest.Objects(manifest.Read(manifest.Stream("dump", strings.NewReader(dump))))
	if err != nil {
		t.Fatal(err)
	}
	for _, obj := range objects {
		u := obj.(*unstructured.Unstructured)
		s.objects[u.GroupVersionKind()] = append(s.objects[u.GroupVersionKind()], u)
	}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	s.kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
	writeFile(t, s.kubeconfig, fmt.Sprintf(fakeKubeconfig, s.URL, s.URL+"/proxy"))
	return s
}

// args returns a command line that reads this server.
func (s *fakeServer) args(line string) []string {
	return append(strings.Fields(line), "--live", "--kubeconfig", s.kubeconfig)
}

func (s *fakeServer) asked() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *fakeServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r.Method+" "+r.URL.RequestURI())
	if s.fault != nil && s.fault(s, w, r) {
		return
	}
	at := strings.TrimPrefix(r.URL.Path, "/proxy")
	if at == "/apis" {
		_ = json.NewEncoder(w).Encode(s.groups())
		return
	}
	var served metav1.APIResourceList
	for kind := range s.objects {
		plural, _ := meta.UnsafeGuessKindToResource(kind)
		switch {
		case at == prefixOf(kind):
			status := metav1.APIResource{Name: plural.Resource + "/status", Kind: kind.Kind}
			served.APIResources = append(served.APIResources, status,
				metav1.APIResource{Name: plural.Resource, Kind: kind.Kind})
		case strings.HasPrefix(at, prefixOf(kind)+"/") && path.Base(at) == plural.Resource:
			_ = json.NewEncoder(w).Encode(s.page(kind, r))
			return
		}
	}
	_ = json.NewEncoder(w).Encode(served)
}

func prefixOf(kind schema.GroupVersionKind) string {
	if kind.Group == "" {
		return "/api/v1"
	}
	return "/apis/" + kind.GroupVersion().String()
}

// groups prefers a version that has no kind, as a group may serve its kinds in several.
func (s *fakeServer) groups() (list metav1.APIGroupList) {
	versions := map[string][]metav1.GroupVersionForDiscovery{}
	for kind := range s.objects {
		versions[kind.Group] = append(versions[kind.Group], metav1.GroupVersionForDiscovery{Version: kind.Version})
	}
	delete(versions, "")
	for name, served := range versions {
		preferred := metav1.GroupVersionForDiscovery{Version: "v9"}
		list.Groups = append(list.Groups,
			metav1.APIGroup{Name: name, Versions: append(served, preferred), PreferredVersion: preferred})
	}
	return list
}

// A fakePage has its items last, and without their types.
type fakePage struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ListMeta  `json:"metadata"`
	Items           []map[string]any `json:"items"`
}

func (s *fakeServer) page(kind schema.GroupVersionKind, r *http.Request) fakePage {
	page := fakePage{Items: []map[string]any{}}
	page.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	name, isByName := strings.CutPrefix(r.FormValue("fieldSelector"), "metadata.name=")
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	first, _ := strconv.Atoi(r.FormValue("continue"))
	for i, u := range s.objects[kind][first:] {
		if len(page.Items) == limit {
			page.Metadata.Continue = strconv.Itoa(first + i)
			break
		}
		if !isByName || u.GetName() == name {
			item := maps.Clone(u.Object)
			delete(item, "apiVersion")
			delete(item, "kind")
			page.Items = append(page.Items, item)
		}
	}
	return page
}

// refuse answers with a Status.
func refuse(w http.ResponseWriter, code int, message string) bool {
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(metav1.Status{Status: metav1.StatusFailure, Message: message})
	return true
}
