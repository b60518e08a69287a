package window

import (
	"fmt"

	"github.com/cairn/cairn/column"
	"github.com/cairn/cairn/query/internal/plan"
)

// rank computes the window functions that depend only on a row's place.
func (c *windowCall) rank(at *places, out *column.Vector) error {
	out.Reset(c.Column.Of, at.len())
	ranks, fractions := column.Values[int64](out), column.Values[float64](out)
	switch c.Kind {
	case plan.RowNumber:
		for i := range ranks {
			ranks[i] = int64(at.first + i - at.wholePartitionOf(i).start + 1)
		}
	case plan.Rank:
		for i := range ranks {
			ranks[i] = int64(at.wholePeersOf(i).start - at.wholePartitionOf(i).start + 1)
		}
	case plan.DenseRank:
		firstPeers := uint32(runOf(at.peers, at.partitionOf(0).start))
		for i := range ranks {
			if at.wholePartitionOf(i).start == at.first+i {
				firstPeers = at.inPeers[i]
			}
			ranks[i] = int64(at.inPeers[i]-firstPeers) + 1
			if at.inPartition[i] == 0 {
				ranks[i] += int64(at.outside.earlierPeers)
			}
		}
	case plan.PercentRank:
		for i := range fractions {
			partition := at.wholePartitionOf(i)
			fractions[i] = float64(at.wholePeersOf(i).start-partition.start) / float64(max(partition.end-partition.start-1, 1))
		}
	case plan.CumeDist:
		for i := range fractions {
			partition := at.wholePartitionOf(i)
			fractions[i] = float64(at.wholePeersOf(i).end-partition.start) / float64(partition.end-partition.start)
		}
	default:
		return c.ntile(at, out)
	}
	return nil
}

func (c *windowCall) ntile(at *places, out *column.Vector) error {
	for i := range at.len() {
		buckets, ok := at.intAt(c.args[0], i)
		if !ok {
			out.SetNull(i)
			continue
		}
		partition := at.wholePartitionOf(i)
		bucket, err := bucketOf(int64(at.first+i-partition.start), int64(partition.end-partition.start), buckets)
		if err != nil {
			return err
		}
		column.Values[int64](out)[i] = bucket
	}
	return nil
}

// bucketOf returns the ntile of the row at an index among some rows. The first buckets take one row more than the others.
func bucketOf(index, rows, buckets int64) (int64, error) {
	if buckets < 1 {
		return 0, fmt.Errorf("ntile needs at least one bucket, not %d", buckets)
	}
	size, larger := rows/buckets, rows%buckets
	bucket := index / (size + 1)
	if bucket >= larger {
		bucket = (index - larger) / size
	}
	return bucket + 1, nil
}
