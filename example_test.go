package lake_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/lake/lake"
	"github.com/lake/lake/format"
	"github.com/lake/lake/reader"
	"github.com/lake/lake/writer"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func scratchDir() (dir string, remove func()) {
	dir, err := os.MkdirTemp("", "lake")
	check(err)
	return dir, func() { check(os.RemoveAll(dir)) }
}

// A dedup log keeps the first row of each key.
func Example_dedupLog() {
	ctx := context.Background()
	dir, remove := scratchDir()
	defer remove()

	schema, err := format.NewSchema().
		Column("site", format.String().NotNull()).
		Column("click_id", format.String().NotNull()).
		Column("body", format.String()).
		DeduplicationKey("site", "click_id").
		Build()
	check(err)
	clicks, err := lake.Create(ctx, dir, schema)
	check(err)

	type Click struct{ Site, ClickID, Body string }
	appender, err := clicks.NewAppender(ctx, writer.Options{})
	check(err)
	defer appender.Close()
	record, err := lake.Record(schema, []Click{{"a", "1", "first"}, {"a", "2", "first"}, {"a", "1", "again"}})
	check(err)
	check(appender.Append(ctx, record))
	result, err := appender.Commit(ctx)
	check(err)
	fmt.Println(result.Accepted, "accepted,", result.Duplicates, "dropped")

	for click, err := range lake.Rows[Click](clicks.Scan(ctx, reader.Options{})) {
		check(err)
		fmt.Println(click)
	}
	// Output:
	// 2 accepted, 1 dropped
	// {a 1 first}
	// {a 2 first}
}

type Order struct {
	ID    int64
	City  string
	Total float64
}

type OrderKey struct{ ID int64 }

// ordersIn makes a table of three orders.
func ordersIn(ctx context.Context, dir string) *lake.Table {
	schema, err := format.ParseCreateTable("CREATE TABLE orders (id BIGINT PRIMARY KEY, city STRING NOT NULL, total DOUBLE NOT NULL)")
	check(err)
	orders, err := lake.Create(ctx, dir, schema)
	check(err)
	w, err := orders.NewWriter(ctx, writer.Options{})
	check(err)
	defer w.Close()
	record, err := lake.Record(schema, []Order{{1, "Oslo", 80}, {2, "Rome", 250}, {3, "Lima", 120}})
	check(err)
	check(w.Upsert(ctx, record))
	_, err = w.Commit(ctx)
	check(err)
	return orders
}

// A delete needs only the key, although city and total are NOT NULL.
func Example_keyOnlyDelete() {
	ctx := context.Background()
	dir, remove := scratchDir()
	defer remove()
	orders := ordersIn(ctx, dir)

	w, err := orders.NewWriter(ctx, writer.Options{})
	check(err)
	defer w.Close()
	keys, err := lake.Record(orders.Schema(), []OrderKey{{2}})
	check(err)
	check(w.Delete(ctx, keys))
	_, err = w.Commit(ctx)
	check(err)

	for order, err := range lake.Rows[Order](orders.Scan(ctx, reader.Options{})) {
		check(err)
		fmt.Println(order)
	}
	// Output:
	// {1 Oslo 80}
	// {3 Lima 120}
}

func ExampleTable_Scan() {
	ctx := context.Background()
	dir, remove := scratchDir()
	defer remove()
	orders := ordersIn(ctx, dir)

	sum := 0.0
	for record, err := range orders.Scan(ctx, reader.Options{Select: []string{"total"}, Where: "total > 100"}) {
		check(err)
		for _, total := range record.Column(0).(*array.Float64).Float64Values() {
			sum += total
		}
	}
	fmt.Println(sum)
	// Output: 370
}

func ExampleTable_Get() {
	ctx := context.Background()
	dir, remove := scratchDir()
	defer remove()
	orders := ordersIn(ctx, dir)

	keys, err := lake.Record(orders.Schema(), []OrderKey{{3}, {99}})
	check(err)
	for order, err := range lake.Rows[Order](orders.Get(ctx, keys, reader.Options{})) {
		check(err)
		fmt.Println(order)
	}
	// Output: {3 Lima 120}
}

// A job's batch applies once, however often it is sent.
func ExampleTable_Jobs() {
	ctx := context.Background()
	dir, remove := scratchDir()
	defer remove()
	orders := ordersIn(ctx, dir)

	w, err := orders.NewWriter(ctx, writer.Options{Job: "import"})
	check(err)
	defer w.Close()
	for range 2 {
		record, err := lake.Record(orders.Schema(), []Order{{4, "Pune", 40}})
		check(err)
		check(w.Upsert(ctx, record))
		result, err := w.CommitBatch(ctx, 17)
		check(err)
		fmt.Println("skipped:", result.Skipped)
	}
	jobs, err := orders.Jobs(ctx)
	check(err)
	fmt.Println(jobs)
	// Output:
	// skipped: false
	// skipped: true
	// map[import:17]
}

func ExampleSchemaOf() {
	builder, err := lake.SchemaOf[Order]()
	check(err)
	schema, err := builder.PrimaryKey("id").Build()
	check(err)
	for _, f := range schema.Fields {
		fmt.Println(f.Name, f.Type)
	}
	// Output:
	// id BIGINT NOT NULL
	// city STRING NOT NULL
	// total DOUBLE NOT NULL
}
