// Package gcs lets lake open gs:// locations, on Google Cloud Storage. Import it
// for that effect:
//
//	import _ "github.com/lake/lake/gcs"
//
// It uses Application Default Credentials and honours STORAGE_EMULATOR_HOST. A
// location may add the parameters endpoint and anonymous, as in
// gs://bucket/table?anonymous=true.
//
// The build tag disable_grpc_modules drops parts of Google's SDK that lake does
// not use, and much of a program's size with them.
package gcs

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"

	gcstorage "cloud.google.com/go/storage"
	"gocloud.dev/blob"
	"gocloud.dev/blob/gcsblob"
	"google.golang.org/api/option"

	"github.com/lake/lake/internal/storage"
)

func init() { storage.Register("gs", open) }

func open(ctx context.Context, address storage.Address) (storage.Store, error) {
	var endpoint string
	var anonymous bool
	if err := address.Parameters(map[string]any{"endpoint": &endpoint, "anonymous": &anonymous}); err != nil {
		return nil, err
	}
	if emulator := os.Getenv("STORAGE_EMULATOR_HOST"); endpoint == "" && emulator != "" {
		endpoint, anonymous = emulator, true
		if !strings.Contains(emulator, "://") {
			endpoint = "http://" + emulator
		}
	}
	if err := address.CheckEndpoint(endpoint); err != nil {
		return nil, err
	}
	httpClient, err := newHTTPClient(anonymous)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address.Root(), err)
	}
	bucket, err := openBucket(ctx, httpClient, endpoint, address.Bucket)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address.Root(), err)
	}
	return storage.FromDriver(storage.Driver{
		Bucket:         bucket,
		Location:       address.Root(),
		CustomEndpoint: endpoint,
		ReadContext:    withOneRequest,
		WriterOptions:  writerOptions,
	}), nil
}

func openBucket(ctx context.Context, httpClient *http.Client, endpoint, name string) (*blob.Bucket, error) {
	// The HTTP client authenticates, so the SDK need not look for credentials.
	options := []option.ClientOption{option.WithHTTPClient(httpClient), option.WithoutAuthentication()}
	if endpoint != "" {
		options = append(options, option.WithEndpoint(strings.TrimSuffix(endpoint, "/")+"/storage/v1/"))
	}
	client, err := gcstorage.NewClient(context.WithoutCancel(ctx), options...)
	if err != nil {
		return nil, err
	}
	client.SetRetry(gcstorage.WithPolicy(gcstorage.RetryNever)) // the store retries, within a bound
	return gcsblob.OpenBucket(ctx, nil, name, &gcsblob.Options{Client: client})
}

func writerOptions(streamed bool) blob.WriterOptions {
	if !streamed {
		return blob.WriterOptions{BufferSize: -1} // one request, and no buffer of the SDK's
	}
	// Only the SDK can resume an upload. It gives each part about half a minute.
	return blob.WriterOptions{BufferSize: storage.PartSize, BeforeWrite: func(as func(any) bool) error {
		var object **gcstorage.ObjectHandle
		if as(&object) {
			*object = (*object).Retryer(gcstorage.WithPolicy(gcstorage.RetryAlways))
		}
		return nil
	}}
}
