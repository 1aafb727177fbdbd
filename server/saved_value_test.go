package server

import (
	"os"
	"sync"
	"testing"
)

func TestEveryConcurrentUpdateIsSavedBeforeItReturns(t *testing.T) {
	t.Parallel()
	cfg := Config{Data: t.TempDir()}
	if err := os.WriteFile(cfg.keyFile(), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	open := func() *savedValue[uint64] {
		v, err := openSavedValue[uint64](cfg, "bits.json", "log")
		if err != nil {
			t.Error(err)
		}
		return v
	}
	processes := []*savedValue[uint64]{open(), open()}
	var updates sync.WaitGroup
	for bit := range 32 {
		updates.Go(func() {
			processes[bit%2].update(func(bits uint64) uint64 { return bits | 1<<bit })
			if open().get()&(1<<bit) == 0 {
				t.Errorf("update %d returned before it was saved", bit)
			}
		})
	}
	updates.Wait()
	for _, p := range processes {
		if got := p.get(); got != 1<<32-1 {
			t.Errorf("the value is %b", got)
		}
	}
}
