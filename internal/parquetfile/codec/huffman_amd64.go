//go:build !purego

package codec

//go:noescape
func decodeRoundsAVX2(t *runTable, s *streamState, dst, src *byte, rounds int)

// encodeBlocksAVX512 codes src, a multiple of 64 bytes, from its last byte to its
// first. It returns the bytes written and the bits left over.
//
//go:noescape
func encodeBlocksAVX512(dst, src []byte, planes *[2][256]byte, order *[64]byte) (n int, pending, filled uint64, ok bool)
