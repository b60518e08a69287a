// Package pgwire serves an open database over PostgreSQL's protocol, so that psql, dashboards and the drivers of
// other languages can query it while its program runs.
//
//	server, err := pgwire.Serve(store, nil)
//	defer server.Close()
//
// By default it listens only on a Unix socket in the database's directory, for the directory's owner, and its
// clients can change nothing and reach no file. The SQL is Cairn's.
package pgwire

import (
	"cmp"
	"context"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/xdg-go/scram"

	"github.com/cairn/cairn/db"
)

// Options configure a server. The zero value gives the defaults.
type Options struct {
	// Write lets clients change the database.
	Write bool
	// Files is the directory beneath which their SQL may read files and, with Write, write them. The database's own options do not apply.
	Files string

	// SocketDir has the socket .s.PGSQL.5432. The default is the database's directory. One that is read-only or in memory has no socket by default.
	SocketDir string
	// Listen is a TCP address to serve as well. It needs a Password and, unless it is a loopback address, TLS.
	Listen   string
	Password string
	// TLS, if set, is required of all clients of Listen.
	TLS *tls.Config

	// MaxConnections is 100 by default.
	MaxConnections int
	// MaxMessageBytes bounds a message, a row of COPY, and a connection's prepared statements and their arguments together. The default is 16 MiB.
	MaxMessageBytes int
	// AuthTimeout is the time in which a client must have logged in. The default is 10 seconds.
	AuthTimeout time.Duration
	// StatementTimeout includes the time that the client takes to read the rows. The default is 5 minutes.
	StatementTimeout time.Duration
	// IdleTimeout ends a connection that is silent within a transaction, a message or a result. The default is 1 minute.
	IdleTimeout time.Duration

	// Logger is told of connections that fail. By default nothing is logged.
	Logger *slog.Logger
}

// A Server serves one database.
type Server struct {
	store       *db.DB
	options     Options
	credentials scram.StoredCredentials
	socket, tcp net.Listener
	socketPath  string

	ctx     context.Context
	stop    context.CancelFunc
	closing sync.Once
	running sync.WaitGroup

	mu       sync.Mutex
	arriving []net.Conn // that have not logged in, oldest first
	sessions map[uint32]*session
	lastID   uint32
}

// Serve starts to listen, and returns. Close the server before the database.
func Serve(store *db.DB, options *Options) (_ *Server, err error) {
	s := &Server{store: store, sessions: map[uint32]*session{}}
	if options != nil {
		s.options = *options
	}
	o := &s.options
	o.MaxConnections, o.MaxMessageBytes = cmp.Or(o.MaxConnections, 100), cmp.Or(o.MaxMessageBytes, 16<<20)
	o.AuthTimeout, o.StatementTimeout, o.IdleTimeout = cmp.Or(o.AuthTimeout, 10*time.Second), cmp.Or(o.StatementTimeout, 5*time.Minute), cmp.Or(o.IdleTimeout, time.Minute)
	o.SocketDir, o.Logger = cmp.Or(o.SocketDir, store.Dir()), cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	switch {
	case min(o.MaxConnections, o.MaxMessageBytes) < 0 || min(o.AuthTimeout, o.StatementTimeout, o.IdleTimeout) < 0:
		return nil, errors.New("a limit of the server is negative")
	case o.SocketDir == "" && o.Listen == "":
		return nil, errors.New("a database that is read-only or in memory has no directory for the socket: name one, or an address to listen on")
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	if o.Listen != "" {
		err = s.listenOnTCP()
	}
	if o.SocketDir != "" && err == nil {
		err = s.listenOnSocket()
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	for _, listener := range []net.Listener{s.socket, s.tcp} {
		if listener != nil {
			s.running.Go(func() { s.accept(listener) })
		}
	}
	return s, nil
}

// Socket returns the path of the Unix socket, or "".
func (s *Server) Socket() string { return s.socketPath }

// Addr returns the TCP address, or nil.
func (s *Server) Addr() net.Addr {
	if s.tcp == nil {
		return nil
	}
	return s.tcp.Addr()
}

// Close stops listening, cancels the clients' statements, rolls their transactions back, and removes the socket.
func (s *Server) Close() (err error) {
	s.closing.Do(func() {
		s.stop()
		err = s.closeListeners()
	})
	s.running.Wait()
	return err
}

func (s *Server) accept(listener net.Listener) {
	for s.ctx.Err() == nil {
		conn, err := listener.Accept()
		if err != nil { // such as a lack of descriptors, which may pass
			select {
			case <-s.ctx.Done():
			case <-time.After(100 * time.Millisecond):
				s.options.Logger.Warn("accepting a connection failed", "error", err)
			}
			continue
		}
		s.arrive(conn)
		s.running.Go(func() { s.serve(conn, listener == s.tcp) })
	}
}

// arrive makes room among those that have not logged in by dropping the oldest, so that silent clients cannot keep others out.
func (s *Server) arrive(conn net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	const leastRoom = 32
	if len(s.arriving) >= max(s.options.MaxConnections, leastRoom) {
		_ = s.arriving[0].Close() // its goroutine reports the failure
		s.arriving = slices.Delete(s.arriving, 0, 1)
	}
	s.arriving = append(s.arriving, conn)
}

// admit gives a session its id, unless there are too many.
func (s *Server) admit(client *session) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.sessions) >= s.options.MaxConnections {
		return false
	}
	for s.lastID++; s.lastID == 0 || s.sessions[s.lastID] != nil; {
		s.lastID++
	}
	client.id, s.sessions[s.lastID] = s.lastID, client
	s.arrived(client.raw)
	return true
}

func (s *Server) arrived(conn net.Conn) {
	s.arriving = slices.DeleteFunc(s.arriving, func(other net.Conn) bool { return other == conn })
}

func (s *Server) leave(client *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sessions, client.id)
	s.arrived(client.raw)
}

func (s *Server) cancel(id uint32, secret []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if client := s.sessions[id]; client != nil && subtle.ConstantTimeCompare(secret, client.secret[:]) == 1 {
		if cancel := client.running.Load(); cancel != nil {
			(*cancel)(errCancelled)
		}
	}
}
