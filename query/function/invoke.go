package function

// implementation is how a Scalar computes.
type implementation struct{}
