package format

import "slices"

// Schema is one version of a table's definition. Treat one that a table
// returned as read-only.
type Schema struct {
	// ID counts the table's schema versions from 0.
	ID     int64
	Fields []Field
	// HighestFieldID is the greatest id ever given, so that none is reused.
	HighestFieldID int
	PartitionKeys  []string
	PrimaryKey     []string
	Options        map[string]string
	Comment        string
	// TimeMillis is when this version was stored, in Unix milliseconds.
	TimeMillis int64
}

// FieldIndex returns the position of the named column, or -1.
func (s *Schema) FieldIndex(name string) int {
	return slices.IndexFunc(s.Fields, func(f Field) bool { return f.Name == name })
}
