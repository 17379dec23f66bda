package httpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"example.com/eddy/internal/intake"
	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/registry"
)

// stallBytes is how much must be sent within [limits.stall].
const stallBytes = 1 << 20

// An exchange is one request and its answer.
type exchange struct {
	http.ResponseWriter
	api     *API
	request *http.Request
	control *http.ResponseController

	operation string
	token     node.Token
	status    int   // 0 until the answer has begun.
	reserved  int64 // Of the bytes in flight.
	wholeBody []byte
	bodyRead  bool
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

func (x *exchange) context() context.Context { return x.request.Context() }

// Unwrap serves [http.ResponseController].
func (x *exchange) Unwrap() http.ResponseWriter { return x.ResponseWriter }

func (x *exchange) WriteHeader(status int) {
	x.status = status
	x.ResponseWriter.WriteHeader(status)
}

// Write fails if the client stalls.
func (x *exchange) Write(b []byte) (written int, err error) {
	x.status = cmp.Or(x.status, http.StatusOK)
	for part := range slices.Chunk(b, stallBytes) {
		_ = x.control.SetWriteDeadline(time.Now().Add(x.api.limits.stall))
		n, err := x.ResponseWriter.Write(part)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

const (
	jsonType    = "application/json"
	problemType = "application/problem+json"
)

// answer writes a whole answer. A client that has gone is nobody's failure.
func (x *exchange) answer(status int, contentType string, body []byte) {
	x.Header().Set("Content-Type", contentType)
	x.Header().Set("Content-Length", strconv.Itoa(len(body)))
	x.WriteHeader(status)
	_, _ = x.Write(body)
}

// fail answers with a problem or, if the answer has begun, cuts the connection, so that a part cannot pass for the whole.
func (x *exchange) fail(err error) {
	problem := x.problem(err)
	if x.status != 0 {
		panic(http.ErrAbortHandler)
	}
	x.Header().Del("Content-Disposition")
	if x.refusesLargeBody(problem.Status) {
		_ = x.control.EnableFullDuplex()
		x.Header().Set("Connection", "close")
		defer x.discardBody()
	}
	body, _ := json.Marshal(problem)
	x.answer(problem.Status, problemType, append(body, '\n'))
}

// statusGone is what logs and metrics show when the client left before its answer.
const statusGone = 499

// Problem is an error, as in RFC 9457.
type Problem struct {
	huma.ErrorModel
	Mistakes []Mistake `json:"mistakes,omitempty" doc:"All that are in the definitions."`
}

// problem gives an error its status, and the answer the headers that go with that.
func (x *exchange) problem(err error) *Problem {
	status := statusOf(err)
	switch {
	case status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable:
		x.Header().Set("Retry-After", "1")
	case status == http.StatusUnauthorized:
		x.Header().Set("WWW-Authenticate", "Bearer")
	case status == http.StatusInternalServerError && x.context().Err() != nil:
		status = statusGone
	case status == http.StatusInternalServerError:
		x.api.log.Error("request failed", "operation", x.operation, "error", err)
	}
	problem := &Problem{Status: status, Title: http.StatusText(status), Detail: err.Error()}
	if mistakes, ok := errors.AsType[project.Diagnostics](err); ok && len(mistakes) > 0 {
		problem.Detail, problem.Mistakes = registry.Summary(mistakes), each(mistakes, mistakeOf)
	}
	if own, ok := errors.AsType[*huma.ErrorModel](err); ok {
		problem.Errors = own.Errors
	}
	return problem
}

func statusOf(err error) int {
	if own, ok := errors.AsType[*huma.ErrorModel](err); ok {
		return own.Status
	}
	switch {
	case errors.Is(err, node.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, registry.ErrForbidden):
		return http.StatusForbidden
	case errors.Is(err, node.ErrConflict):
		return http.StatusConflict
	case errors.Is(err, intake.ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, node.ErrInvalid), errors.As(err, new(project.Diagnostics)):
		return http.StatusUnprocessableEntity
	case errors.Is(err, node.ErrOverloaded):
		return http.StatusTooManyRequests
	case errors.Is(err, node.ErrClosed):
		return http.StatusServiceUnavailable
	case errors.Is(err, node.ErrDiskFull):
		return http.StatusInsufficientStorage
	}
	return http.StatusInternalServerError
}

// blameBody makes an error of no other kind the fault of the request's body.
func blameBody(err error) error {
	if err != nil && statusOf(err) == http.StatusInternalServerError {
		return huma.Error400BadRequest(err.Error())
	}
	return err
}
