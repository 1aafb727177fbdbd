package audit

import "runtime"

// A columnCheck holds sealed entries against their search columns on every core: decoding an entry
// costs more than all the hashing. It holds a few batches at a time.
type columnCheck struct {
	batch   []storedLeaf
	bytes   int
	running []chan error // oldest first
	fault   error
}

// add may return the fault of an earlier leaf.
func (c *columnCheck) add(leaf storedLeaf) error {
	const maxLeaves, maxBytes, maxCores = 256, 256 << 10, 8
	c.batch, c.bytes = append(c.batch, leaf), c.bytes+len(leaf.body)
	if len(c.batch) < maxLeaves && c.bytes < maxBytes {
		return nil
	}
	c.start()
	return c.waitUntil(min(runtime.GOMAXPROCS(0), maxCores))
}

// finish returns the first fault among all the leaves that were added.
func (c *columnCheck) finish() error {
	c.start()
	return c.waitUntil(0)
}

func (c *columnCheck) start() {
	batch, result := c.batch, make(chan error, 1)
	c.batch, c.bytes, c.running = make([]storedLeaf, 0, len(batch)), 0, append(c.running, result)
	go func() { result <- firstWrongColumn(batch) }()
}

func (c *columnCheck) waitUntil(running int) error {
	for ; len(c.running) > running; c.running = c.running[1:] {
		if err := <-c.running[0]; c.fault == nil {
			c.fault = err
		}
	}
	return c.fault
}

func firstWrongColumn(batch []storedLeaf) error {
	for i := range batch {
		if err := batch[i].checkColumns(); err != nil {
			return batch[i].fault("was edited: " + err.Error())
		}
	}
	return nil
}
