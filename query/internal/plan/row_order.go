package plan

// A RowOrder is a way to order a table's rows so that they take less space.
type RowOrder string

// The row orders.
const (
	// SmallestOrder is whichever of the others, or the present order, suits a sample best.
	SmallestOrder RowOrder = "smallest"
	Lexicographic RowOrder = "lexicographic"
	ZOrder        RowOrder = "zorder"
	Vortex        RowOrder = "vortex"
	MultipleLists RowOrder = "multilist"
)

// RowOrders lists the orders that OPTIMIZE can name.
var RowOrders = []RowOrder{Lexicographic, ZOrder, Vortex, MultipleLists}
