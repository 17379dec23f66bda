package remote

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"syscall"
	"time"
)

// Failure names the connection that a cause comes from.
func Failure(connection string, cause error) error {
	return fmt.Errorf("the connection %s: %w", connection, cause)
}

// Cause puts a network's failure in words of our own, since libraries repeat the
// address or what the other side sent. For one that it does not know, it says otherwise.
func Cause(err error, timeout time.Duration, otherwise string) error {
	var errno syscall.Errno
	switch {
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case errors.As(err, new(*net.DNSError)):
		return errors.New("its host name cannot be resolved")
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("it did not answer within %s", timeout)
	case errors.As(err, new(*tls.CertificateVerificationError)) || errors.As(err, new(x509.UnknownAuthorityError)):
		return errors.New("its certificate is not trusted, has expired or is for another host: SSL_CERT_FILE names other authorities")
	case errors.Is(err, http.ErrSchemeMismatch) || errors.As(err, new(tls.RecordHeaderError)):
		return errors.New("it does not speak TLS on that port")
	case errors.As(err, &errno):
		return errno
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("it hung up before it had answered")
	}
	return errors.New(otherwise)
}
