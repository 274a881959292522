// Cdc mirrors a database's change feed into a keyed table, and can be killed and
// started again at any point.
//
//	go run ./examples/cdc wh/app.db/accounts < examples/cdc/changes.jsonl
//
// The feed's deletes carry only the key, although the other columns are NOT NULL.
// Each commit takes the feed's position as its batch number, so the table itself
// remembers where to resume.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/lake/lake"
	"github.com/lake/lake/format"
	"github.com/lake/lake/writer"
)

const (
	ddl              = `CREATE TABLE accounts (id BIGINT PRIMARY KEY, email STRING NOT NULL, plan STRING NOT NULL)`
	job              = "accounts-feed"
	changesPerCommit = 1000
)

type account struct {
	ID          int64
	Email, Plan string
}

type accountKey struct{ ID int64 }

// change is a line of the feed. Positions are positive and rise.
type change struct {
	Position int64
	Upsert   *account
	Delete   *accountKey
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: cdc TABLE < CHANGES")
	}
	applied, err := mirror(context.Background(), os.Args[1], os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("applied", applied, "changes")
}

// mirror applies the changes that the table has not seen, and returns their number.
func mirror(ctx context.Context, location string, feed io.Reader) (applied int64, err error) {
	schema, err := format.ParseCreateTable(ddl)
	if err != nil {
		return 0, err
	}
	table, err := lake.Create(ctx, location, schema)
	if errors.Is(err, lake.ErrExists) {
		table, err = lake.Open(ctx, location)
	}
	if err != nil {
		return 0, err
	}
	jobs, err := table.Jobs(ctx)
	if err != nil {
		return 0, err
	}
	w, err := table.NewWriter(ctx, writer.Options{Job: job})
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, w.Close()) }()

	changes := json.NewDecoder(feed)
	for position := jobs[job]; ; {
		last, err := writeBatch(ctx, w, changes, position)
		if err != nil || last == position {
			return applied, err
		}
		result, err := w.CommitBatch(ctx, last)
		if err != nil {
			return applied, err
		}
		position, applied = last, applied+result.Accepted
	}
}

// writeBatch writes the next changes after a position, and returns the position of the last.
func writeBatch(ctx context.Context, w *writer.Writer, changes *json.Decoder, position int64) (int64, error) {
	for n := 0; n < changesPerCommit; {
		var c change
		err := changes.Decode(&c)
		switch {
		case errors.Is(err, io.EOF):
			return position, nil
		case err != nil:
		case c.Position <= position:
			continue
		case c.Upsert != nil:
			err = send(ctx, w.Upsert, w.Schema(), *c.Upsert)
		case c.Delete != nil:
			err = send(ctx, w.Delete, w.Schema(), *c.Delete)
		default:
			err = errors.New("it is neither an upsert nor a delete")
		}
		if err != nil {
			return 0, fmt.Errorf("the change after position %d: %w", position, err)
		}
		position, n = c.Position, n+1
	}
	return position, nil
}

// send writes one struct. A busy feed would put many in each record.
func send[T any](ctx context.Context, write func(context.Context, arrow.Record) error, schema *format.Schema, row T) error {
	record, err := lake.Record(schema, []T{row})
	if err != nil {
		return err
	}
	return write(ctx, record)
}
