// Package apiserver reads a live cluster as if it were a dump. It only ever lists,
// and only the kinds in the checker's table.
//
// Of client-go it takes the kubeconfig and the transport, and no typed client or
// scheme, which every run of the command would pay for at start-up.
package apiserver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // the one provider that kubectl has built in
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Options are kubectl's flags of the same names.
type Options struct {
	Kubeconfig, Context string
	RequestTimeout      time.Duration // 0 means none
}

// A Client asks one API server. It is safe for concurrent use.
type Client struct {
	server *url.URL
	http   *http.Client
}

// New finds the server and the credentials as kubectl does. It sends nothing yet.
func New(o Options, userAgent string) (*Client, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = o.Kubeconfig
	rules.MigrationRules = nil // they write to the user's home
	overrides := &clientcmd.ConfigOverrides{CurrentContext: o.Context}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no kubeconfig names a cluster; give --kubeconfig or --context, or set KUBECONFIG")
	}
	if err != nil {
		return nil, err
	}
	config.UserAgent = userAgent
	config.Timeout = o.RequestTimeout
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	client, err := rest.HTTPClientFor(config)
	return &Client{server: server, http: client}, err
}

// String names the server.
func (c *Client) String() string { return c.server.Redacted() }

// A refusal is an answer of the server other than 200.
type refusal struct {
	code       int
	message    string
	retryAfter time.Duration
}

func (r *refusal) Error() string {
	status := fmt.Sprintf("the server answered %d %s", r.code, http.StatusText(r.code))
	switch {
	case r.code == http.StatusUnauthorized:
		return status + "; log in again, or choose another --context"
	case r.message == "":
		return status
	}
	return status + ": " + r.message
}

func refusalOf(response *http.Response, body []byte) *refusal {
	var status metav1.Status
	_ = json.Unmarshal(body, &status) // a proxy's page has nothing to quote
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
	return &refusal{response.StatusCode, strings.TrimSpace(status.Message), time.Duration(seconds) * time.Second}
}

// statusOf returns the code of a refusal, or 0 for any other error.
func statusOf(err error) int {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.code
	}
	return 0
}

const (
	maxAttempts = 6
	firstPause  = 200 * time.Millisecond
	maxPause    = 10 * time.Second
	maxBody     = 1 << 30 // far past a page of the largest objects that etcd stores
)

// get returns a whole answer or none. It asks again after a fault that may pass.
func (c *Client) get(ctx context.Context, path string, query url.Values, sizeHint int) ([]byte, error) {
	address := c.server.JoinPath(path)
	address.RawQuery = query.Encode()
	for attempt := 1; ; attempt++ {
		body, err := c.getOnce(ctx, address.String(), sizeHint)
		if err == nil || !mayPass(err) {
			return body, err
		}
		if attempt == maxAttempts {
			return nil, fmt.Errorf("%w (tried %d times)", err, maxAttempts)
		}
		pause := firstPause << (attempt - 1)
		if r, ok := errors.AsType[*refusal](err); ok {
			pause = cmp.Or(r.retryAfter, pause)
		}
		select {
		case <-time.After(min(pause, maxPause)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *Client) getOnce(ctx context.Context, address string, sizeHint int) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.plain(err)
	}
	defer response.Body.Close()

	body := bytes.NewBuffer(make([]byte, 0, sizeHint))
	_, err = body.ReadFrom(io.LimitReader(response.Body, maxBody))
	switch {
	case response.StatusCode != http.StatusOK:
		return nil, refusalOf(response, body.Bytes())
	case err != nil:
		return nil, fmt.Errorf("the answer broke off: %w", c.plain(err))
	}
	return body.Bytes(), nil
}

// plain leaves out the address, which may have a long page token.
func (c *Client) plain(err error) error {
	if utilnet.IsTimeout(err) && c.http.Timeout > 0 {
		return fmt.Errorf("no whole answer in %s; --request-timeout allows more", c.http.Timeout)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// mayPass reports whether an error is of a server that is busy or restarting, and not of one that is gone.
func mayPass(err error) bool {
	if code := statusOf(err); code != 0 {
		return code == http.StatusTooManyRequests || code >= http.StatusInternalServerError
	}
	isCut := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET)
	return isCut || strings.Contains(err.Error(), "http2: ") || strings.Contains(err.Error(), "stream error")
}
