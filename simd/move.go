package simd

// MoveBytes is what Move copies.
const MoveBytes = 32

// Move copies MoveBytes bytes between slices that do not overlap. For short strings of mixed lengths
// that is several times as fast as copy, which branches on the length.
func Move(dst, src []byte) {
	to, from := (*[MoveBytes]byte)(dst), (*[MoveBytes]byte)(src)
	*(*[16]byte)(to[:]) = *(*[16]byte)(from[:])
	*(*[16]byte)(to[16:]) = *(*[16]byte)(from[16:])
}
