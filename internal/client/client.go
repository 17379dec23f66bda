// Package client is how Eddy's commands talk to a server.
//
// It follows no redirect, so the token goes only where the user has pointed it, and
// it tries again only those calls that do no harm when they arrive twice.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

const (
	connectTimeout = 10 * time.Second
	// answerTimeout is how long the start of an answer may take.
	answerTimeout  = 2 * time.Minute
	maxAnswerBytes = 256 << 20
)

// Client calls one server with one token.
type Client struct {
	// Patience is how long a call is tried again after it has first failed.
	Patience time.Duration
	// Retrying, if not nil, is told of each failure that is tried again.
	Retrying func(cause error, wait time.Duration)

	base, token string
	http        *http.Client
}

// New returns a client. authorities is a PEM file to trust in place of the system's, or "".
func New(server, token, authorities string) (*Client, error) {
	base, err := url.Parse(server)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" || base.User != nil || base.RawQuery+base.Fragment != "" {
		return nil, errors.New("the server's URL must be like http://127.0.0.1:7070 or https://host:port")
	}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout, ResponseHeaderTimeout: answerTimeout, TLSClientConfig: new(tls.Config),
	}
	if authorities != "" {
		pem, err := os.ReadFile(authorities)
		if err != nil {
			return nil, fmt.Errorf("--ca: %w", err)
		}
		if transport.TLSClientConfig.RootCAs = x509.NewCertPool(); !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--ca: %s holds no certificate in PEM", authorities)
		}
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{base: strings.TrimSuffix(base.String(), "/"), token: token, http: &http.Client{Transport: transport, CheckRedirect: stay}}, nil
}

// failure is a call that has failed.
type failure struct {
	text string
	// passing says that the same call may succeed later, though not before after.
	passing  bool
	after    time.Duration
	mistakes []Mistake
}

func (f *failure) Error() string { return f.text }

// Mistake is one that the server has found in a definition.
type Mistake struct {
	Kind, Name, Message, Fix string
	Line, Column, Length     int
}

// MistakesOf returns those for which a call was refused, if any.
func MistakesOf(err error) []Mistake {
	if failed, is := errors.AsType[*failure](err); is {
		return failed.mistakes
	}
	return nil
}

// open makes one attempt, and returns the body of an answer that is no error.
func (c *Client) open(ctx context.Context, method, path string, header http.Header, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if header != nil {
		request.Header = header.Clone()
	}
	if request.Header.Set("Authorization", "Bearer "+c.token); body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.unreachable(err)
	}
	// A batch that was rejected whole has been stored all the same, and is answered like any other.
	stored := response.StatusCode == http.StatusUnprocessableEntity && strings.HasPrefix(response.Header.Get("Content-Type"), "application/json")
	if response.StatusCode/100 == 2 || stored {
		return response.Body, nil
	}
	defer response.Body.Close()
	return nil, c.refusal(response)
}

func (c *Client) unreachable(err error) error {
	if outer, is := errors.AsType[*url.Error](err); is {
		err = outer.Err
	}
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return fmt.Errorf("%s: %w: name its authority's PEM file with --ca", c.base, err)
	case errors.Is(err, http.ErrSchemeMismatch):
		return fmt.Errorf("%s does not speak TLS: write http://", c.base)
	}
	return &failure{text: fmt.Sprintf("no answer from %s (%v): see that the server runs, and that EDDY_URL or --url names it", c.base, err), passing: true}
}

// refusal puts an answer in words, which are those of its RFC 9457 problem if it has one.
func (c *Client) refusal(response *http.Response) error {
	var problem struct {
		Title, Detail string
		Errors        []struct{ Location, Message string }
		Mistakes      []Mistake
	}
	_ = decode(response.Body, &problem) // A proxy answers in its own way.
	status := response.StatusCode
	text := "the server answered " + response.Status
	if detail := cmp.Or(problem.Detail, problem.Title); detail != "" {
		text += ": " + detail
	}
	for _, one := range problem.Errors {
		text += "; " + strings.TrimPrefix(one.Location+": "+one.Message, ": ")
	}
	switch {
	case status/100 == 3:
		text += ": redirects are not followed, so give its final URL"
	case status == http.StatusUnauthorized:
		text += " (check EDDY_TOKEN)"
	case status == http.StatusBadRequest && problem.Title == "" && strings.HasPrefix(c.base, "http:"):
		text += ": if it has TLS, write https://"
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	return &failure{text, status == http.StatusTooManyRequests || status >= 500, time.Duration(seconds) * time.Second, problem.Mistakes}
}

func decode(body io.Reader, into any) error {
	text, err := io.ReadAll(io.LimitReader(body, maxAnswerBytes))
	if err != nil {
		return &failure{text: "the server's answer was cut short: " + err.Error(), passing: true}
	}
	if into != nil && json.Unmarshal(text, into) != nil {
		return errors.New("the answer is not Eddy's: check EDDY_URL or --url")
	}
	return nil
}

// call makes one attempt, and reads its answer as JSON unless into is nil.
func (c *Client) call(ctx context.Context, method, path string, header http.Header, body []byte, into any) error {
	ctx, cancel := context.WithTimeout(ctx, 2*answerTimeout)
	defer cancel()
	answer, err := c.open(ctx, method, path, header, body)
	if err != nil {
		return err
	}
	defer answer.Close()
	return decode(answer, into)
}

func getAs[T any](ctx context.Context, c *Client, path string) (answer T, err error) {
	err = c.retry(ctx, c.Patience, func() error { return c.call(ctx, http.MethodGet, path, nil, nil, &answer) })
	return answer, err
}

func postAs[T any](ctx context.Context, c *Client, path string, request any) (answer T, err error) {
	body, err := json.Marshal(request)
	if err == nil {
		err = c.call(ctx, http.MethodPost, path, nil, body, &answer)
	}
	return answer, err
}

func (c *Client) remove(ctx context.Context, path string) error {
	return c.call(ctx, http.MethodDelete, path, nil, nil, nil)
}
