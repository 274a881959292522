// Webhooks is a service that stores each delivery once, however often its sender retries.
//
//	go run ./examples/webhooks wh/app.db/webhooks
//	curl -H 'Webhook-Id: evt_1' -d '{"paid": true}' http://127.0.0.1:8080/hooks/billing
//
// It answers only when the delivery is durable, so a sender that got no answer
// can simply send again. Any number of copies may share one table. A real
// service would also check each sender's signature.
package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/lake/lake"
	"github.com/lake/lake/format"
	"github.com/lake/lake/writer"
)

const ddl = `CREATE TABLE webhooks (
	source   STRING NOT NULL,
	id       STRING NOT NULL,
	received TIMESTAMP_LTZ(3),
	body     STRING
) WITH ('deduplication.key' = 'source,id')`

const maxBodyBytes = 1 << 20

type delivery struct {
	Source   string
	ID       string
	Received time.Time
	Body     string
}

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "the address to serve")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: webhooks [-listen ADDRESS] TABLE")
	}
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	log.Print("listening on ", listener.Addr())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := serve(ctx, listener, flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

// serve takes deliveries until ctx ends, and then finishes those under way.
func serve(ctx context.Context, listener net.Listener, location string) (err error) {
	schema, err := format.ParseCreateTable(ddl)
	if err != nil {
		return err
	}
	table, err := lake.Create(ctx, location, schema)
	if errors.Is(err, lake.ErrExists) {
		table, err = lake.Open(ctx, location)
	}
	if err != nil {
		return err
	}
	appender, err := table.NewSharedAppender(context.WithoutCancel(ctx), writer.SharedOptions{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, appender.Close()) }()

	routes := http.NewServeMux()
	routes.Handle("POST /hooks/{source}", store(appender))
	server := &http.Server{Handler: routes, ReadTimeout: time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.WithoutCancel(ctx))
	}
}

// store answers 201 for a new delivery and 200 for a repeat.
func store(appender *writer.SharedAppender) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		id := r.Header.Get("Webhook-Id")
		if id == "" {
			http.Error(w, "the Webhook-Id header is missing", http.StatusBadRequest)
			return
		}
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}

		var result writer.Result
		record, err := lake.Record(appender.Schema(), []delivery{{r.PathValue("source"), id, time.Now(), string(body)}})
		if err == nil {
			result, err = appender.Append(r.Context(), record) // concurrent requests share one commit
		}
		switch {
		case errors.Is(err, lake.ErrRejected):
			http.Error(w, err.Error(), http.StatusBadRequest)
		case err != nil:
			log.Print(err)
			http.Error(w, "try again", http.StatusServiceUnavailable)
		case result.Accepted > 0:
			w.WriteHeader(http.StatusCreated)
		}
	}
}
