package storage

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/lake/lake/internal/errs"
)

const (
	claimTries   = 4
	claimTimeout = 2 * time.Minute
)

// errNotDurable marks a local file that is in place but might not survive a power loss.
var errNotDurable = errors.New("its folder could not be synced")

// Outcome is how a [Claim] ended.
type Outcome struct {
	Won bool
	// Resent tells that an earlier send may have landed, and been deleted since.
	Resent bool
}

// Claim creates a file if absent and, whatever the store replies, finds out
// whether data is what it now holds. Once begun it is not cancelled, since that
// would only leave the outcome open. An error matches [errs.ErrUnknownOutcome]
// unless nothing can have been written.
func Claim(ctx context.Context, s Store, path string, data []byte) (Outcome, error) {
	if err := context.Cause(ctx); err != nil {
		return Outcome{}, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), claimTimeout)
	defer cancel()
	var failure error
	for try := range claimTries {
		failure = s.PutIfAbsent(ctx, path, data)
		if failure == nil {
			return Outcome{Won: true, Resent: try > 0}, nil
		}
		if errors.Is(failure, errs.ErrUnsupported) {
			return Outcome{}, failure
		}
		stored, err := readBack(ctx, s, path)
		if err == nil {
			won := bytes.Equal(stored, data)
			if won && errors.Is(failure, errNotDurable) {
				break
			}
			return Outcome{Won: won, Resent: try > 0}, nil
		}
		if errors.Is(err, fs.ErrNotExist) && errors.Is(failure, fs.ErrPermission) && try == 0 {
			return Outcome{}, failure
		}
		if !errors.Is(err, fs.ErrNotExist) {
			failure = errors.Join(failure, err)
			break
		}
	}
	return Outcome{}, errs.New(errs.ErrUnknownOutcome, "it is not known whether %s was written: %v", path, failure)
}

func readBack(ctx context.Context, s Store, path string) (stored []byte, err error) {
	for range claimTries {
		if stored, err = s.Get(ctx, path); err == nil || errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return stored, err
}
