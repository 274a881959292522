// Package spill parks column batches in a temporary file on local disk.
//
// Batches are stored as they lie in memory: they are read back once or twice,
// soon, and mostly from the page cache, so encoding them would cost more than
// it saves.
package spill

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"sync"

	"github.com/lake/lake/internal/column"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// File is a temporary file, made at the first Put. It is safe for concurrent use.
type File struct {
	dir string

	mu   sync.Mutex
	file *os.File
	end  int64
}

// Block is a parked batch.
type Block struct {
	offset   int64
	size     int
	checksum uint32
	empty    column.Batch // gives the types
}

// New prepares a file in dir, or in the system's folder if dir is empty.
func New(dir string) *File { return &File{dir: dir} }

// Put stores a copy of b.
func (f *File) Put(b column.Batch) (Block, error) {
	data := column.Alloc[byte](int(b.Size()) + 64*len(b))[:0]
	block := Block{empty: make(column.Batch, len(b))}
	for c, v := range b {
		data, block.empty[c] = appendVector(data, v), column.New(v.Type)
	}
	defer column.Free(data)
	block.size, block.checksum = len(data), crc32.Checksum(data, castagnoli)
	file, err := f.reserve(&block)
	if err == nil {
		_, err = file.WriteAt(data, block.offset)
	}
	if err != nil {
		return Block{}, fmt.Errorf("spill to local disk (set TMPDIR to a folder with room): %w", err)
	}
	return block, nil
}

func (f *File) reserve(block *Block) (*os.File, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file == nil {
		file, err := os.CreateTemp(f.dir, "lake-spill-")
		if err != nil {
			return nil, err
		}
		// Unlinked now, it outlives no crash. Windows refuses; Close tries again.
		_ = os.Remove(file.Name())
		f.file = file
	}
	block.offset = f.end
	f.end += int64(block.size)
	return f.file, nil
}

// Get returns a parked batch, for the caller to own.
func (f *File) Get(block Block) (column.Batch, error) {
	data := column.Alloc[byte](block.size)
	defer column.Free(data)
	if _, err := f.file.ReadAt(data, block.offset); err != nil {
		return nil, fmt.Errorf("read spilled rows: %w", err)
	}
	if crc32.Checksum(data, castagnoli) != block.checksum {
		return nil, fmt.Errorf("spilled rows in %s changed on disk", f.file.Name())
	}
	rest := data
	return readBatch(&rest, block.empty), nil
}

// Close frees the disk space. The File may be used again.
func (f *File) Close() {
	if f.file != nil {
		_ = f.file.Close()
		_ = os.Remove(f.file.Name())
		f.file, f.end = nil, 0
	}
}

func appendVector(dst []byte, v *column.Vector) []byte {
	data, children := v.Data, column.Batch(v.Children)
	switch {
	case v.Offsets != nil && children == nil:
		data = data[v.Offsets[0]:v.Offsets[v.Len]]
	case v.Offsets != nil:
		children = children.Slice(int(v.Offsets[0]), int(v.Offsets[v.Len]))
	}
	dst = binary.LittleEndian.AppendUint32(dst, uint32(v.Len))
	for _, buffer := range [][]byte{v.Valid, column.View[byte](v.Offsets), data} {
		dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(buffer))), buffer...)
	}
	for _, child := range children {
		dst = appendVector(dst, child)
	}
	return dst
}

func readBatch(rest *[]byte, empty column.Batch) column.Batch {
	number := func() int {
		n := binary.LittleEndian.Uint32(*rest)
		*rest = (*rest)[4:]
		return int(n)
	}
	buffer := func() []byte {
		n := number()
		if n == 0 {
			return nil
		}
		out := column.Alloc[byte](n)
		*rest = (*rest)[copy(out, *rest):]
		return out
	}
	var b column.Batch
	for _, like := range empty {
		v := &column.Vector{Type: like.Type, Len: number(), Valid: buffer(), Offsets: column.View[int32](buffer()), Data: buffer()}
		if v.Offsets != nil && v.Offsets[0] != 0 {
			first := v.Offsets[0]
			for i := range v.Offsets {
				v.Offsets[i] -= first
			}
		}
		v.Children = readBatch(rest, like.Children)
		b = append(b, v)
	}
	return b
}
