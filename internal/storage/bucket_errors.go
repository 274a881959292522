package storage

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/http"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
	"google.golang.org/api/googleapi"

	"github.com/lake/lake/internal/errs"
)

var (
	errBrokenBody     = errors.New("the reply broke off")
	errPastEnd        = errors.New("the range is past the end of the object")
	errNotImplemented = errors.New("not implemented by the server")
)

// CredentialsError tells that a driver has no credentials to send. It hides its
// cause, which may be a missing key file and must not read as a missing object.
type CredentialsError struct {
	Advice string
	Cause  error
}

func (e *CredentialsError) Error() string {
	return fmt.Sprintf("no usable credentials: %s (%v)", e.Advice, e.Cause)
}

// failure is what an SDK's error means.
type failure int

const (
	failedForGood failure = iota
	failedForNow
	noObject
	noBucket
	noObjectOrBucket
	denied
	wrongRegion
	alreadyExists
	pastEnd
	notImplemented
)

// failureByCode holds the S3 error codes that say more than their status, or
// that come without one, as in a batch delete.
var failureByCode = map[string]failure{
	"NoSuchKey":                    noObject,
	"NoSuchBucket":                 noBucket,
	"NoSuchUpload":                 failedForGood,
	"InvalidObjectState":           failedForGood,
	"AccessDenied":                 denied,
	"ExpiredToken":                 denied,
	"InvalidToken":                 denied,
	"AuthorizationHeaderMalformed": wrongRegion,
	"ConditionalRequestConflict":   failedForNow,
	"OperationAborted":             failedForNow,
	"RequestTimeout":               failedForNow,
	"InternalError":                failedForNow,
	"SlowDown":                     failedForNow,
}

var failureByStatus = map[int]failure{
	http.StatusMovedPermanently:             wrongRegion,
	http.StatusUnauthorized:                 denied,
	http.StatusForbidden:                    denied,
	http.StatusNotFound:                     noObjectOrBucket,
	http.StatusRequestTimeout:               failedForNow,
	http.StatusPreconditionFailed:           alreadyExists,
	http.StatusRequestedRangeNotSatisfiable: pastEnd,
	http.StatusTooManyRequests:              failedForNow,
	http.StatusNotImplemented:               notImplemented,
}

// reply returns the status and code of the HTTP reply behind err, if any,
// without importing an SDK.
func reply(err error) (status int, code string) {
	var withStatus interface{ HTTPStatusCode() int }
	var withCode interface{ ErrorCode() string }
	if google, ok := errors.AsType[*googleapi.Error](err); ok {
		status = google.Code
	} else if errors.As(err, &withStatus) {
		status = withStatus.HTTPStatusCode()
	}
	if errors.As(err, &withCode) {
		code = withCode.ErrorCode()
	}
	return status, code
}

// classify trusts the reply before gocloud's code, which calls a missing bucket
// and a denied read "not found".
func classify(err error) failure {
	if _, ok := errors.AsType[*CredentialsError](err); ok {
		return failedForGood
	}
	status, code := reply(err)
	if f, ok := failureByCode[code]; ok {
		return f
	}
	if f, ok := failureByStatus[status]; ok {
		return f
	}
	switch {
	case errors.Is(err, errPastEnd):
		return pastEnd
	case status >= http.StatusInternalServerError || connectionFailed(err):
		return failedForNow
	case errors.Is(err, gcerrors.ErrNotFound):
		return noObjectOrBucket
	case errors.Is(err, gcerrors.ErrPermissionDenied):
		return denied
	case errors.Is(err, gcerrors.ErrFailedPrecondition):
		return alreadyExists
	}
	return failedForGood
}

// connectionFailed tells of a network failure that another attempt may not meet.
func connectionFailed(err error) bool {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return !dns.IsNotFound
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return false
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, errBrokenBody) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}

const (
	maxAttempts  = 8
	firstBackoff = 50 * time.Millisecond
)

// Retry repeats a request to an object store while it fails in a way that may
// pass, a bounded number of times, with random waits that double.
func Retry(ctx context.Context, attempt func() error) error {
	for n := 1; ctx.Err() == nil; n++ {
		err := attempt()
		if err == nil || classify(err) != failedForNow {
			return err
		}
		if n == maxAttempts {
			return fmt.Errorf("gave up after %d attempts: %w", n, err)
		}
		select {
		case <-time.After(rand.N(firstBackoff << (n - 1))):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// explain turns an SDK's error into the store's. It does not wrap the original,
// lest a broken connection match io.ErrUnexpectedEOF and read as a short file.
func (b *bucket) explain(ctx context.Context, op, key string, err error) error {
	if err == nil {
		return nil
	}
	name := b.name(key)
	if ctx.Err() != nil {
		return fmt.Errorf("%s %s: %w", op, name, ctx.Err())
	}
	if credentials, ok := errors.AsType[*CredentialsError](err); ok {
		return fmt.Errorf("%s: %w", b.driver.Location, credentials)
	}
	f := classify(err)
	if f == noObjectOrBucket {
		f = b.whatIsMissing(ctx, op, key)
	}
	switch {
	case f == noObject:
		b.exists.Store(true)
		return notExist(op, name)
	case f == noBucket:
		return fmt.Errorf("the bucket of %s does not exist: check its name and the endpoint, or create it", name)
	case f == denied:
		return errs.New(fs.ErrPermission, "access denied to %s %s: check that the credentials are current and allow it (%s)", op, name, summary(err))
	case f == wrongRegion:
		return fmt.Errorf("the bucket of %s is in another region: set AWS_REGION or add ?region= to the location (%s)", name, summary(err))
	case f == alreadyExists && op == OpPutIfAbsent:
		return &fs.PathError{Op: "create", Path: name, Err: fs.ErrExist}
	case f == pastEnd:
		return errPastEnd
	case f == notImplemented:
		return fmt.Errorf("%s %s: %w (%s)", op, name, errNotImplemented, summary(err))
	}
	return fmt.Errorf("%s %s: %s", op, name, err.Error())
}

// summary returns what the server said, without the SDK's wrappings.
func summary(err error) string {
	var api interface{ ErrorMessage() string }
	if google, ok := errors.AsType[*googleapi.Error](err); ok {
		return google.Error()
	} else if _, code := reply(err); errors.As(err, &api) {
		return code + ": " + api.ErrorMessage()
	}
	return err.Error()
}

// whatIsMissing settles a bare "not found". That costs a listing only while no
// request has shown that the bucket exists.
func (b *bucket) whatIsMissing(ctx context.Context, op, key string) failure {
	switch op {
	case OpList, OpPut, OpPutIfAbsent, OpCreate: // which need no object
		return noBucket
	}
	if b.exists.Load() {
		return noObject
	}
	err := Retry(ctx, func() error {
		_, _, err := b.driver.Bucket.ListPage(ctx, blob.FirstPageToken, 1, &blob.ListOptions{Prefix: key})
		return err
	})
	if err == nil {
		return noObject
	}
	switch classify(err) {
	case noBucket, noObjectOrBucket:
		return noBucket
	case denied: // so there is a bucket to deny
		return noObject
	default:
		return failedForGood
	}
}
