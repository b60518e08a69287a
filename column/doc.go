// Package column has the types, schemas and values of Cairn, and the vectors in which its rows travel.
//
// # For programs that use Cairn
//
// Three types are enough:
//
//   - A [Type] is a SQL type. Most are variables, such as [BigInt] and [Varchar]; [Decimal], [List],
//     [Map] and [Struct] make the others, and [TypeOf] finds the one for a Go type.
//   - A [Schema] lists the columns of a table or a result, each a [Field]. [SchemaFor] derives one from
//     a Go struct, and [Schema.Diff] says how two differ.
//   - A [Value] is one value of any type, or NULL. [ValueOf] and [ParseValue] make one; [Value.Go],
//     [Value.Store] and [Value.String] give it back. [IntervalValue] is the Go form of an INTERVAL.
//
// # For programs that work a batch at a time
//
// A [Batch] is some rows as one [Vector] for each column. [Vector.Value] and [Vector.IsNull] read a row
// of any vector, and [VectorOf] makes one. Rows of a program's own come from a [Source], of which
// [NewMemorySource] is the simplest, and go to a [Sink].
//
// A source applies each [Filter] of a [ScanRequest], for which a [Sieve] is enough. [FormatterFor] and
// [ParserFor] turn the rows of a vector into text and back.
//
// # For the engine
//
// The narrow and coded forms of vectors ([Form], [Lane], [Dictionary]), the methods that work on them, the
// hints in a [Filter], and [Moment] are exported because Cairn's packages share them. They may change in any release.
package column
