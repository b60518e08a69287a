package plan

// An Estimator guesses how many rows a node gives, from those of its inputs. It is shown a node after the node's inputs.
type Estimator interface {
	Rows(node Node, inputs ...float64) float64
	// SetShared tells it the rows that References to a label will read.
	SetShared(label *Label, rows float64, from Node)
}

// Estimates has the rows that each node is expected to give.
type Estimates map[Node]float64

// Add estimates a node and all beneath it, and returns the node's rows.
func (rows Estimates) Add(node Node, e Estimator) float64 {
	var inputs []float64
	for i, input := range node.Inputs() {
		inputs = append(inputs, rows.Add(*input, e))
		if label, _ := Shared(node); label != nil && i == 0 {
			e.SetShared(label, inputs[0], *input)
		}
	}
	rows[node] = e.Rows(node, inputs...)
	return rows[node]
}
