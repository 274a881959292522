// Package format says what a table is: its column types, its schema and the
// kinds of change a row can carry. It does no I/O.
//
// Build a schema with [NewSchema] or parse one with [ParseCreateTable].
package format
