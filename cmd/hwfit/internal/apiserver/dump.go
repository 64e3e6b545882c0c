package apiserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/kinds"
)

const (
	pageSize = 500 // objects, as kubectl asks for
	maxLists = 6   // at once; each holds a page in memory
	maxDumps = 3
)

// Read calls use with the cluster as a run of JSON lists, which arrive while it reads them.
// It returns the resources that the user may not list, of which the dump has nothing.
//
// A list whose page token expires cannot be continued. Then use is called again with a
// new dump, and must forget the one before. If Read returns an error, all are incomplete.
func (c *Client) Read(ctx context.Context, use func(io.Reader) error) (forbidden []string, err error) {
	for attempt := 1; ; attempt++ {
		d := &dump{client: c, pages: make(chan []byte, 1), lists: semaphore.NewWeighted(maxLists)}
		useErr := d.run(ctx, use)
		switch {
		case d.err == nil, useErr != nil && errors.Is(d.err, context.Canceled):
			slices.Sort(d.forbidden)
			return d.forbidden, useErr
		case statusOf(d.err) != http.StatusGone:
			return nil, fmt.Errorf("%s: %w", c, d.err)
		case attempt == maxDumps:
			return nil, fmt.Errorf("%s: %w (started over %d times)", c, d.err, maxDumps-1)
		}
	}
}

// A dump lists the resources side by side, and is read as their pages one after another.
type dump struct {
	client *Client
	group  *errgroup.Group
	lists  *semaphore.Weighted

	pages chan []byte
	rest  []byte // of the page that is being read
	err   error  // set before pages is closed

	mu        sync.Mutex
	forbidden []string
}

// run returns the error of use, once every request has ended.
func (d *dump) run(ctx context.Context, use func(io.Reader) error) error {
	ctx, cancel := context.WithCancel(ctx)
	d.group, ctx = errgroup.WithContext(ctx)
	d.group.Go(func() error { return d.listAll(ctx) })
	var running sync.WaitGroup
	running.Go(func() {
		d.err = d.group.Wait()
		close(d.pages)
	})
	defer running.Wait()
	defer cancel()
	return use(d)
}

func (d *dump) Read(p []byte) (int, error) {
	if len(d.rest) == 0 {
		page, ok := <-d.pages
		switch {
		case !ok && d.err != nil:
			return 0, d.err
		case !ok:
			return 0, io.EOF
		}
		d.rest = page
	}
	n := copy(p, d.rest)
	d.rest = d.rest[n:]
	return n, nil
}

func (d *dump) listAll(ctx context.Context) error {
	versions, err := d.client.servedVersions(ctx)
	if err != nil {
		return err
	}
	for group, wanted := range wantedKinds() {
		d.group.Go(func() error {
			resources, err := d.client.resourcesOf(ctx, wanted, versions[group])
			for _, r := range resources {
				d.group.Go(func() error { return d.unlessForbidden(r, d.list(ctx, r)) })
			}
			return err
		})
	}
	for _, row := range kinds.ConfigMaps {
		d.group.Go(func() error { return d.listConfigMap(ctx, row.Namespace, row.Name) })
	}
	return nil
}

// listConfigMap looks in every namespace, as distributions move them, or else in the usual one.
func (d *dump) listConfigMap(ctx context.Context, namespace, name string) error {
	r := resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource("configmaps"), kind: "ConfigMap"}
	r.name = name
	err := d.list(ctx, r)
	if errors.Is(err, errForbidden) {
		r.namespace = namespace
		err = d.list(ctx, r)
	}
	return d.unlessForbidden(r, err)
}

// errForbidden is for a list of which the dump has no page.
var errForbidden = errors.New("forbidden")

func (d *dump) unlessForbidden(r resource, err error) error {
	if !errors.Is(err, errForbidden) {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.forbidden = append(d.forbidden, r.String())
	return nil
}

// list adds the pages of a resource.
func (d *dump) list(ctx context.Context, r resource) error {
	if err := d.lists.Acquire(ctx, 1); err != nil {
		return err
	}
	defer d.lists.Release(1)

	query := url.Values{"limit": {strconv.Itoa(pageSize)}}
	if r.name != "" {
		query.Set("fieldSelector", metav1.ObjectNameField+"="+r.name)
	}
	for sizeHint := 0; ; {
		page, next, err := d.client.page(ctx, r, query, sizeHint)
		switch isFirst := !query.Has("continue"); {
		case isFirst && statusOf(err) == http.StatusForbidden:
			return errForbidden
		case isFirst && statusOf(err) == http.StatusNotFound && r.Group != "":
			return nil // it was uninstalled just now
		case err != nil:
			return fmt.Errorf("listing %s: %w", r, err)
		case next == "":
			return d.add(ctx, page, endOf(r))
		}
		if err := d.add(ctx, page); err != nil {
			return err
		}
		query.Set("continue", next)
		sizeHint = len(page) * 9 / 8
	}
}

// endOf returns an empty list, which tells a checker that it has all of a kind.
func endOf(r resource) []byte {
	return fmt.Appendf(nil, "\n{\"apiVersion\":%q,\"kind\":%q,\"items\":[]}\n", r.GroupVersion(), r.kind+"List")
}

func (d *dump) add(ctx context.Context, pages ...[]byte) error {
	for _, page := range pages {
		select {
		case d.pages <- page:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// page returns one page of a list, and the token of the next.
func (c *Client) page(ctx context.Context, r resource, query url.Values, sizeHint int) ([]byte, string, error) {
	page, err := c.get(ctx, r.path(), query, sizeHint)
	if err != nil {
		return nil, "", err
	}
	kind, meta, err := headOf(page)
	switch {
	case err != nil || kind != r.kind+"List" && kind != "List":
		return nil, "", errNotKubernetes
	case meta.Continue != "" && meta.Continue == query.Get("continue"):
		return nil, "", errors.New("the server gives the same page again")
	}
	return page, meta.Continue, nil
}

// headOf reads no further into a list than it must. Built-in kinds have their items last.
func headOf(list []byte) (kind string, meta metav1.ListMeta, err error) {
	decoder := json.NewDecoder(bytes.NewReader(list))
	_, err = decoder.Token() // the brace
	for hasMeta := false; err == nil && decoder.More() && (kind == "" || !hasMeta); {
		switch key, _ := decoder.Token(); key { // after a fault, the value fails too
		case "kind":
			err = decoder.Decode(&kind)
		case "metadata":
			err = decoder.Decode(&meta)
			hasMeta = true
		default:
			err = decoder.Decode(new(json.RawMessage))
		}
	}
	return kind, meta, err
}
