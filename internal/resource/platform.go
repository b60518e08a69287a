//go:build !(amd64 || arm64 || loong64 || mips64le || ppc64le || riscv64)

package resource

// Stored segments are viewed in place as little-endian words, and sizes and row ids need 64 bits. On any other
// processor the build stops here, with this name as its message.
const _ = cairn_needs_a_64_bit_little_endian_processor_such_as_amd64_or_arm64
