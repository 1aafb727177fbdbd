package proxy

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
)

// maxQueued is how many packets may wait behind one that is being judged, before the proxy stops reading.
const maxQueued = 256

// A stdioClient is a client that writes a packet on each line.
type stdioClient struct {
	*session
	// send passes a packet to the server. It is called from several goroutines.
	send func(*packet)

	writing sync.Mutex
	out     io.Writer

	awaiting sync.Mutex
	// awaited has, by the key of a request, what to do with its answer.
	awaited map[string]func(serverMessage) (own bool)
}

func (g *Guard) newStdioClient(address string, out io.Writer) *stdioClient {
	return &stdioClient{session: g.newSession(address), out: out, awaited: map[string]func(serverMessage) bool{}}
}

// serve returns when the client has left or ctx has ended, and every question that a call was waiting on is withdrawn.
//
// One goroutine sends all requests and notifications, in the order of their arrival, except that a held
// call rejoins them when it is approved. So a cancellation either stops a call or reaches the server after it.
func (c *stdioClient) serve(ctx context.Context, in io.Reader) {
	queue, approved := make(chan *packet, maxQueued), make(chan *packet)
	var holds sync.WaitGroup
	defer holds.Wait()
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	go c.read(ctx, in, queue)
	for {
		select {
		case <-ctx.Done():
			return
		case p := <-approved:
			c.awaitAnswer(p.calls[0].key, func(answer serverMessage) bool {
				c.noteAnswer(p.calls[0], answer)
				return false
			})
			c.settle(p, nil)
		case p, open := <-queue:
			if !open {
				return
			}
			if held, err := c.screen(p, c.ask); held != nil {
				holds.Go(func() { c.hold(p, held, approved) })
			} else {
				c.settle(p, err)
			}
		}
	}
}

func (c *stdioClient) read(ctx context.Context, in io.Reader, queue chan<- *packet) {
	defer close(queue)
	for lines, ended := bufio.NewReaderSize(in, 64<<10), false; !ended; {
		var line []byte
		if line, ended = readLine(lines); len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		p, err := parseLine(line)
		if err != nil {
			c.Log.Warn("refused a message", "error", err)
			c.write(p.invalid(err))
			continue
		}
		if c.receive(ctx, p); !p.isBatch && p.messages[0].method == "" {
			c.send(p) // the server may need this response before it can list its tools for a call in the queue
			continue
		}
		select {
		case queue <- p:
		case <-ctx.Done():
			return
		}
	}
}

// readLine keeps little more than maxPacket bytes of a line.
func readLine(r *bufio.Reader) (line []byte, last bool) {
	for {
		part, err := r.ReadSlice('\n')
		if len(line) <= maxPacket {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err != nil
		}
	}
}

func parseLine(line []byte) (*packet, error) {
	if len(line) > maxPacket {
		return &packet{messages: []message{guessRequest(line)}}, errTooLarge
	}
	p, err := parsePacket(line)
	if err == nil && bytes.ContainsRune(p.text, '\r') { // to JSON it is a space, but many servers end a line there
		err = errors.New("it has a carriage return inside its line")
	}
	return p, err
}

func (c *stdioClient) hold(p *packet, held *call, approved chan<- *packet) {
	if err := c.approve(held); err != nil {
		c.settle(p, err)
		return
	}
	select {
	case approved <- p:
	case <-held.ctx.Done():
		c.settle(p, held.ctx.Err())
	}
}

// settle sends a packet to the server, or answers it if it was refused. A call that the client has cancelled gets neither.
func (c *stdioClient) settle(p *packet, refused error) {
	defer c.finish(p)
	switch {
	case p.isCancelled():
	case refused != nil:
		c.write(p.refused(refused))
	default:
		c.send(p)
	}
}

func (p *packet) isCancelled() bool {
	return !p.isBatch && len(p.calls) == 1 && errors.Is(context.Cause(p.calls[0].ctx), errCancelled)
}

func (c *stdioClient) ask(ctx context.Context, request *packet) (serverMessage, error) {
	answered := make(chan serverMessage, 1)
	c.awaitAnswer(request.messages[0].key, func(answer serverMessage) bool {
		answered <- answer
		return true
	})
	c.send(request)
	select {
	case answer := <-answered:
		return answer, nil
	case <-ctx.Done():
		return serverMessage{}, errors.New("the server did not answer in time")
	}
}

func (c *stdioClient) awaitAnswer(key string, handle func(serverMessage) (own bool)) {
	c.awaiting.Lock()
	defer c.awaiting.Unlock()
	c.awaited[key] = handle
}

// deliver passes a line from the server to the client, unless it answers the proxy's own request.
func (c *stdioClient) deliver(line []byte) {
	if !c.observe(line) {
		c.write(line)
	}
}

func (c *stdioClient) observe(line []byte) (own bool) {
	c.awaiting.Lock()
	defer c.awaiting.Unlock()
	if len(c.awaited) == 0 && !mayConcernTools(line) {
		return false
	}
	for _, m := range parseServerMessages(line) {
		c.tools.observe(m)
		if handle := c.awaited[m.answers()]; handle != nil {
			delete(c.awaited, m.answers())
			own = handle(m)
		}
	}
	return own
}

func (c *stdioClient) write(line []byte) {
	c.writing.Lock()
	defer c.writing.Unlock()
	_, _ = c.out.Write(append(line, '\n')) // a client that has left also ends the input
}

// A lineWriter calls emit with each line that is written to it, less the line feed. emit may keep the line.
type lineWriter struct {
	emit    func(line []byte)
	partial []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for rest, whole := data, true; whole; {
		var part []byte
		part, rest, whole = bytes.Cut(rest, []byte("\n"))
		if w.partial = append(w.partial, part...); whole {
			w.emit(w.partial)
			w.partial = nil
		}
	}
	return len(data), nil
}
