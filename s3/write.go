package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"

	"github.com/lake/lake/internal/storage"
)

// deleteBatch is the most keys that S3 deletes in one request.
const deleteBatch = 1000

// writer changes the objects of one bucket.
type writer struct {
	client *awss3.Client
	bucket *string
}

func (w *writer) put(ctx context.Context, key string, data []byte, ifAbsent bool) error {
	input := &awss3.PutObjectInput{Bucket: w.bucket, Key: &key, Body: bytes.NewReader(data), ContentType: aws.String(storage.ContentType)}
	if ifAbsent {
		input.IfNoneMatch = aws.String("*")
	}
	_, err := w.client.PutObject(ctx, input, sendBodyAtOnce)
	return err
}

// sendBodyAtOnce saves the round trip of "Expect: 100-continue".
func sendBodyAtOnce(o *awss3.Options) { o.ContinueHeaderThresholdBytes = -1 }

func (w *writer) delete(ctx context.Context, keys []string) error {
	if len(keys) > 1 {
		if err := w.deleteTogether(ctx, keys); !refusesBatches(err) {
			return err
		}
	}
	for _, key := range keys {
		if _, err := w.client.DeleteObject(ctx, &awss3.DeleteObjectInput{Bucket: w.bucket, Key: &key}); err != nil && !noSuchKey(err) {
			return err
		}
	}
	return nil
}

// refusesBatches recognises a compatible store that lacks batch deletes, or
// knows only an older checksum for them.
func refusesBatches(err error) bool {
	reply, ok := errors.AsType[*awshttp.ResponseError](err)
	return ok && (reply.HTTPStatusCode() == http.StatusBadRequest || reply.HTTPStatusCode() == http.StatusNotImplemented)
}

func noSuchKey(err error) bool {
	api, ok := errors.AsType[smithy.APIError](err)
	return ok && api.ErrorCode() == "NoSuchKey"
}

func (w *writer) deleteTogether(ctx context.Context, keys []string) error {
	objects := make([]types.ObjectIdentifier, len(keys))
	for i := range keys {
		objects[i].Key = &keys[i]
	}
	out, err := w.client.DeleteObjects(ctx, &awss3.DeleteObjectsInput{
		Bucket: w.bucket, Delete: &types.Delete{Objects: objects, Quiet: aws.Bool(true)},
	})
	if err != nil {
		return err
	}
	for _, failed := range out.Errors { // which come with status 200
		message := fmt.Sprintf("%s: %s", aws.ToString(failed.Key), aws.ToString(failed.Message))
		if err := (&smithy.GenericAPIError{Code: aws.ToString(failed.Code), Message: message}); !noSuchKey(err) {
			return err
		}
	}
	return nil
}
