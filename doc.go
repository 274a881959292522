// Package lake reads and writes Apache Paimon tables on local disk, S3 and GCS,
// with no JVM, no cgo and no server.
//
// [Create] or [Open] gives a [Table]. A table with a primary key is changed
// through [Table.NewWriter], and on most a delete needs only the key. An append
// table is written through [Table.NewAppender]; one with a deduplication key is
// a dedup log, which keeps the first row of each key for ever. [Table.Scan]
// reads any of them.
//
// Rows are Arrow records. [Record] and [Rows] convert from and to Go structs.
//
// For s3:// and gs:// addresses, import the package that links that cloud's SDK:
//
//	import _ "github.com/lake/lake/s3"
//	import _ "github.com/lake/lake/gcs"
package lake
