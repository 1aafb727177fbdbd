package service

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"syscall"
)

// OnBothLoopbacks extends a listener on 127.0.0.1 or ::1 to the other, and returns any other as it is. The name
// localhost means both, so a user who took the other would be sent sign-in links and secrets.
func OnBothLoopbacks(ctx context.Context, first net.Listener) (net.Listener, error) {
	v4, v6 := netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()
	address, _ := netip.ParseAddrPort(first.Addr().String())
	other, ok := map[netip.Addr]netip.Addr{v4: v6, v6: v4}[address.Addr()]
	if !ok {
		return first, nil
	}
	second, err := new(net.ListenConfig).Listen(ctx, "tcp", netip.AddrPortFrom(other, address.Port()).String())
	switch {
	case errors.Is(err, syscall.EADDRNOTAVAIL), errors.Is(err, syscall.EAFNOSUPPORT): // IPv6 is turned off
		return first, nil
	case err != nil:
		return nil, errors.Join(fmt.Errorf("%w, and localhost leads there too: stop what uses it, or name another port with --listen", err), first.Close())
	}
	pair := &listenerPair{Listener: first, second: second, accepted: make(chan acceptResult)}
	open, stop := context.WithCancel(context.WithoutCancel(ctx))
	pair.closed, pair.stop = open.Done(), stop
	go pair.acceptFrom(first)
	go pair.acceptFrom(second)
	return pair, nil
}

// A listenerPair accepts from two listeners, and has the address of the first.
type listenerPair struct {
	net.Listener
	second   net.Listener
	accepted chan acceptResult
	closed   <-chan struct{}
	stop     func()
}

type acceptResult struct {
	conn net.Conn
	err  error
}

func (p *listenerPair) acceptFrom(l net.Listener) {
	for {
		conn, err := l.Accept()
		select {
		case p.accepted <- acceptResult{conn, err}:
		case <-p.closed:
			if err == nil {
				_ = conn.Close()
			}
			return
		}
	}
}

func (p *listenerPair) Accept() (net.Conn, error) {
	select {
	case result := <-p.accepted:
		return result.conn, result.err
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *listenerPair) Close() error {
	p.stop()
	return errors.Join(p.Listener.Close(), p.second.Close())
}
