// Package s3 lets lake open s3:// and s3a:// locations, on Amazon S3 and on
// compatible stores. Import it for that effect:
//
//	import _ "github.com/lake/lake/s3"
//
// Credentials and settings come from where the AWS SDK usually finds them. A
// location may add the parameters region, endpoint, profile, use_path_style and
// anonymous, as in s3://bucket/table?endpoint=http://localhost:9000.
package s3

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
	"gocloud.dev/blob/s3blob"

	"github.com/lake/lake/internal/storage"
)

func init() {
	storage.Register("s3", open)
	storage.Register("s3a", open)
}

// defaultRegion is what compatible stores expect when they have no regions.
const defaultRegion = "us-east-1"

func open(ctx context.Context, address storage.Address) (storage.Store, error) {
	client, err := newClient(ctx, address)
	if err != nil {
		return nil, err
	}
	bucket, err := s3blob.OpenBucket(ctx, client, address.Bucket, nil)
	if err != nil {
		return nil, err
	}
	// The bucket's own writer logs to stderr and strands aborted uploads, and
	// its Delete takes two requests for each object.
	w := &writer{client: client, bucket: &address.Bucket}
	return storage.FromDriver(storage.Driver{
		Bucket:         bucket,
		Location:       address.Root(),
		CustomEndpoint: aws.ToString(client.Options().BaseEndpoint),
		Put:            w.put,
		Stream:         w.stream,
		Delete:         w.delete,
		DeleteBatch:    deleteBatch,
	}), nil
}

func newClient(ctx context.Context, address storage.Address) (*awss3.Client, error) {
	var region, endpoint, profile string
	var anonymous, pathStyle bool
	err := address.Parameters(map[string]any{
		"region": &region, "endpoint": &endpoint, "profile": &profile, "anonymous": &anonymous, "use_path_style": &pathStyle,
	})
	if err != nil {
		return nil, err
	}
	cfg, err := config.LoadDefaultConfig(ctx,
		config.WithRegion(region),
		config.WithSharedConfigProfile(profile),
		config.WithLogger(logging.Nop{}),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(storage.TuneTransport)))
	if err != nil {
		// Not wrapped: a missing settings file must not read as a missing table.
		return nil, fmt.Errorf("%s: cannot load the AWS settings: %s", address.Root(), err.Error())
	}
	cfg.Region = cmp.Or(cfg.Region, defaultRegion)
	client := awss3.NewFromConfig(cfg, func(o *awss3.Options) {
		o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0 // the store retries, broken bodies too
		o.Credentials = explainedCredentials{cfg.Credentials}
		if anonymous {
			o.Credentials = aws.AnonymousCredentials{}
		}
		if endpoint != "" {
			o.BaseEndpoint = &endpoint
		}
		// Most compatible stores have no host name for each bucket, and many
		// reject the SDK's checksum trailers.
		custom := o.BaseEndpoint != nil
		o.UsePathStyle = pathStyle || custom && !address.Query.Has("use_path_style")
		if custom && os.Getenv("AWS_REQUEST_CHECKSUM_CALCULATION") == "" {
			o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		}
		if custom && os.Getenv("AWS_RESPONSE_CHECKSUM_VALIDATION") == "" {
			o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		}
	})
	return client, address.CheckEndpoint(aws.ToString(client.Options().BaseEndpoint))
}

type explainedCredentials struct{ aws.CredentialsProvider }

func (e explainedCredentials) Retrieve(ctx context.Context) (aws.Credentials, error) {
	credentials, err := e.CredentialsProvider.Retrieve(ctx)
	if err != nil {
		return credentials, &storage.CredentialsError{
			Advice: "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or add ?anonymous=true for a public bucket",
			Cause:  err,
		}
	}
	return credentials, nil
}
