package resource

import "testing"

func TestCacheYieldsAndOnlyTheGreedyFail(t *testing.T) {
	const mib = 1 << 20
	root := NewAccount(64 * mib)
	cached, queries := root.Child(), root.Pool(32*mib)
	cached.Yield(cached.Close)
	cached.Charge(40 * mib)
	greedy, modest := queries.Child(), queries.Child()
	if spare := greedy.Spare(); spare != 32*mib {
		t.Errorf("a lone query has %d bytes spare, want the whole budget", spare)
	}
	if greedy.Charge(30 * mib); greedy.Err() != nil || cached.Used() != 0 {
		t.Errorf("got %v, with %d bytes still cached", greedy.Err(), cached.Used())
	}
	if spare := modest.Spare(); spare != 8*mib {
		t.Errorf("a late query has %d bytes spare, want half of its share", spare)
	}
	greedy.Charge(40 * mib)
	if modest.Charge(2 * mib); greedy.Err() == nil || modest.Err() != nil || cached.HasRoom(1) {
		t.Errorf("over the limit, the greedy query got %v and the modest one %v", greedy.Err(), modest.Err())
	}
	greedy.Close()
	if modest.Close(); queries.Child().Spare() != 32*mib {
		t.Error("queries that have ended still count")
	}
}
