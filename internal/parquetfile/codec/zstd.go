package codec

import (
	"encoding/binary"
	"sync"

	"github.com/klauspost/compress/huff0"
	"github.com/klauspost/compress/zstd"
)

// effort is a way to make a zstd frame. Each is several times quicker than the
// next, to write and to read.
type effort uint8

const (
	stored  effort = iota // raw blocks
	entropy               // Huffman-coded literals, with no search for matches
	matched               // the whole of zstd
)

const (
	minCompressed = 128     // smaller pages cannot repay the setting up of an encoder
	minTrial      = 2 << 10 // smaller pages say little about the next
	trialInterval = 64      // pages
	// A greater effort must save one part in minSaving.
	minSaving = 16

	zstdMagic       = 0xFD2FB528
	maxBlock        = 128 << 10
	blockRaw        = 0
	blockCompressed = 2
)

var (
	zstdEncoders [zstd.SpeedBestCompression + 1]sync.Pool
	zstdDecoders sync.Pool
	huffmanPool  = sync.Pool{New: func() any { return &huff0.Scratch{Reuse: huff0.ReusePolicyNone} }}
)

// Retry makes the next page a trial, for pages are about to change in nature.
func (c *Compressor) Retry() { c.untilTrial = 0 }

func (c *Compressor) appendZstd(dst, page []byte) ([]byte, error) {
	switch {
	case len(page) < minCompressed:
		return appendFrame(dst, page, stored), nil
	case len(page) < minTrial || c.ZstdLevel > 1:
		return appendMatched(dst, page, c.ZstdLevel)
	case c.untilTrial == 0:
		return c.trial(dst, page)
	}
	c.untilTrial--
	if c.effort == matched {
		return appendMatched(dst, page, c.ZstdLevel)
	}
	return appendFrame(dst, page, c.effort), nil
}

// trial compresses a page in each way, and settles on the least effort that
// comes close to the best.
func (c *Compressor) trial(dst, page []byte) ([]byte, error) {
	start := len(dst)
	dst, err := appendMatched(dst, page, c.ZstdLevel)
	if err != nil {
		return nil, err
	}
	middle := len(dst)
	dst = appendFrame(dst, page, entropy)
	best := min(middle-start, len(dst)-middle)
	closeToBest := func(size int) bool { return size-size/minSaving <= best }
	c.untilTrial = trialInterval
	switch {
	case closeToBest(len(page)):
		c.effort = stored
		return appendFrame(dst[:start], page, stored), nil
	case closeToBest(len(dst) - middle):
		c.effort = entropy
		return append(dst[:start], dst[middle:]...), nil
	default:
		c.effort = matched
		return dst[:middle], nil
	}
}

func appendMatched(dst, page []byte, level int) (_ []byte, err error) {
	speed := zstd.EncoderLevelFromZstd(level)
	encoder, ok := zstdEncoders[speed].Get().(*zstd.Encoder)
	if !ok {
		encoder, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(speed), zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false),
			zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true), zstd.WithAllLitEntropyCompression(true))
		if err != nil {
			return nil, err
		}
	}
	defer zstdEncoders[speed].Put(encoder)
	return encoder.EncodeAll(page, dst), nil
}

// appendFrame writes a frame without matches, as RFC 8878 lays it out.
func appendFrame(dst, page []byte, e effort) []byte {
	dst = binary.LittleEndian.AppendUint32(dst, zstdMagic)
	if len(page) < 256 {
		dst = append(dst, 0x20, byte(len(page))) // one segment, and a size of one byte
	} else {
		dst = append(dst, 0x80, 7<<3) // a window of one block, and a size of four bytes
		dst = binary.LittleEndian.AppendUint32(dst, uint32(len(page)))
	}
	for blocks := max(1, (len(page)+maxBlock-1)/maxBlock); blocks > 0; blocks-- {
		block := page[:(len(page)+blocks-1)/blocks]
		page = page[len(block):]
		start, kind := len(dst), blockRaw
		dst = append(dst, 0, 0, 0)
		if e == entropy {
			if coded, ok := appendLiterals(dst, block); ok {
				dst, kind = coded, blockCompressed
			}
		}
		if kind == blockRaw {
			dst = append(dst, block...)
		}
		header := (len(dst)-start-3)<<3 | kind<<1
		if blocks == 1 {
			header |= 1
		}
		dst[start], dst[start+1], dst[start+2] = byte(header), byte(header>>8), byte(header>>16)
	}
	return dst
}

// appendLiterals writes a block of four Huffman streams and no sequences,
// unless that saves nothing.
func appendLiterals(dst, block []byte) ([]byte, bool) {
	scratch := huffmanPool.Get().(*huff0.Scratch)
	defer huffmanPool.Put(scratch)
	coded, _, err := huff0.Compress4X(block, scratch)
	if err != nil || len(coded)+6 >= len(block) {
		return dst, false
	}
	header := 2 | 3<<2 | uint64(len(block))<<4 | uint64(len(coded))<<22
	dst = binary.LittleEndian.AppendUint64(dst, header)[:len(dst)+5]
	return append(append(dst, coded...), 0), true
}

func decompressZstd(dst, src []byte) (err error) {
	decoder, ok := zstdDecoders.Get().(*zstd.Decoder)
	if !ok {
		if decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)); err != nil {
			return err
		}
	}
	defer zstdDecoders.Put(decoder)
	out, err := decoder.DecodeAll(src, dst[:0])
	if err != nil {
		return err
	}
	if len(out) != len(dst) {
		return errSize
	}
	copy(dst, out) // does nothing unless the decoder moved to a buffer of its own
	return nil
}
