//go:build minio

package main

import (
	"testing"

	"github.com/lake/lake/internal/storage/servertest"
)

func TestEarthquakesOnMinIO(t *testing.T) { loadEarthquakes(t, servertest.MinIO(t).URL) }
