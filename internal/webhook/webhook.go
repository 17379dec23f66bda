package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"example.com/eddy/internal/agent"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/remote"
)

const (
	// postTimeout bounds one attempt at a webhook, and lookupTimeout one at a row, for which a sender may be waiting.
	postTimeout   = 15 * time.Second
	lookupTimeout = 5 * time.Second
	// maxIgnoredBytes is how much of an answer is read only so that its connection can be used again.
	maxIgnoredBytes = 64 << 10
	maxHeaderBytes  = 64 << 10
	maxIdlePerHost  = 128

	jsonType = "application/json"
)

// Client calls the http connections of one project. It is safe for concurrent use.
type Client struct {
	http        *http.Client
	connections map[string]*connection
}

// New prepares the http connections of a project that has no mistakes, as they are
// at a stage. It reports what only the environment can show. It makes no call.
func New(p *project.Project, stage string, env project.Environment) (*Client, project.Diagnostics) {
	c := &Client{connections: map[string]*connection{}}
	c.http = &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxResponseHeaderBytes: maxHeaderBytes,
			MaxIdleConnsPerHost: maxIdlePerHost, IdleConnTimeout: time.Minute,
			DialContext: (&net.Dialer{Timeout: postTimeout}).DialContext, TLSHandshakeTimeout: postTimeout,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	var mistakes project.Diagnostics
	for _, def := range p.Connections {
		if endpoint := def.At(stage); endpoint.HTTP != nil {
			c.connections[def.Name.Value] = newConnection(def.Name.Value, endpoint.HTTP, env, &mistakes)
		}
	}
	checkPath := func(to *connection, path project.Text) {
		if _, err := to.target(path.Value); err != nil {
			mistakes.At(path, err.Error(), "write the plain path under the connection's URL")
		}
	}
	for _, def := range p.Tables {
		if to := c.connections[def.Connection.Value]; to != nil {
			checkPath(to, def.Path)
		}
	}
	for _, def := range p.Agents {
		for _, action := range def.Do {
			if hook := action.Webhook; hook != nil {
				checkPath(c.connections[hook.Connection.Value], hook.Path)
			}
		}
	}
	return c, mistakes
}

// Close drops the idle network connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Post makes one attempt at a webhook. Any 2xx answer is success.
func (c *Client) Post(ctx context.Context, call *agent.Call) error {
	hook := call.Action.Webhook
	to, now := c.connections[hook.Connection.Value], time.Now()
	contentType, body := call.Body()
	header := http.Header{"Content-Type": {contentType}}
	header.Set(standardwebhooks.HeaderWebhookID, call.ID)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if to.signer != nil {
		signature, err := to.signer.Sign(call.ID, now, body)
		if err != nil {
			return to.fail(err)
		}
		header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	}
	status, _, err := c.exchange(ctx, to, request{http.MethodPost, hook.Path.Value, header, body, postTimeout, maxIgnoredBytes})
	if status/100 == 2 { // Whatever became of its body.
		return nil
	} else if status != 0 {
		err = to.fail(refusal(status))
	}
	return err
}

type request struct {
	method, path string
	header       http.Header
	body         []byte
	timeout      time.Duration
	answerBytes  int64
}

// exchange returns the status, or 0 if there was no answer, and the start of the body.
func (c *Client) exchange(ctx context.Context, to *connection, r request) (status int, answer []byte, err error) {
	target, err := to.target(r.path)
	if err != nil {
		return 0, nil, to.fail(err)
	}
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	out, err := http.NewRequestWithContext(ctx, r.method, target, bytes.NewReader(r.body))
	if err != nil {
		return 0, nil, to.fail(errors.New("its URL and the path do not make a URL"))
	}
	out.Header = to.header.Clone()
	for name, values := range r.header {
		if out.Header[name] == nil || values[0] != jsonType { // A connection may call plain JSON by another name.
			out.Header[name] = values
		}
	}
	response, err := c.http.Do(out)
	if err == nil {
		defer response.Body.Close()
		status = response.StatusCode
		answer, err = io.ReadAll(io.LimitReader(response.Body, r.answerBytes))
	}
	if err != nil {
		return status, nil, to.fail(remote.Cause(err, r.timeout, "the exchange broke down, or its answer was not HTTP"))
	}
	return status, answer, nil
}

func refusal(status int) error {
	if status/100 == 3 {
		return fmt.Errorf("it answered %d, and redirects are not followed: give the connection its final URL", status)
	}
	return fmt.Errorf("it answered %d %s", status, http.StatusText(status))
}
