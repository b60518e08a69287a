package aggregate

// Rows says which rows of a batch go to which group.
type Rows struct{}
