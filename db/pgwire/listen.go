package pgwire

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
)

// SocketName is the file that clients look for in the directory that they are given as the host.
const SocketName = ".s.PGSQL.5432"

// maxSocketPath is what a sockaddr_un holds on every system. Linux has four bytes more.
const maxSocketPath = 103

// listenOnSocket binds in a private folder, and moves the socket out once only its owner can use it. That also replaces a stale one.
func (s *Server) listenOnSocket() error {
	path, err := filepath.Abs(filepath.Join(s.options.SocketDir, SocketName))
	if err != nil {
		return err
	}
	if len(path) > maxSocketPath {
		return fmt.Errorf("the path %s has %d bytes, and that of a socket at most %d: name a shorter directory for the socket", path, len(path), maxSocketPath)
	}
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() != fs.ModeSocket {
		return fmt.Errorf("%s exists, and is not a socket", path)
	}
	if live, err := net.Dial("unix", path); err == nil {
		return errors.Join(fmt.Errorf("a server is already listening on %s", path), live.Close())
	}
	private, err := os.MkdirTemp(filepath.Dir(path), ".")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(private) }() // an empty folder does no harm
	draft := filepath.Join(private, "s")
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: draft, Net: "unix"})
	if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false)
	s.socket = listener
	if err := os.Chmod(draft, 0o600); err != nil {
		return err
	}
	if err = os.Rename(draft, path); err == nil {
		s.socketPath = path
	}
	return err
}

func (s *Server) listenOnTCP() (err error) {
	o := &s.options
	if o.Password == "" {
		return fmt.Errorf("listening on %s needs a password", o.Listen)
	}
	address, err := net.ResolveTCPAddr("tcp", o.Listen)
	if err != nil {
		return err
	}
	if o.TLS == nil && !address.IP.IsLoopback() {
		return fmt.Errorf("listening on %s needs TLS, since it is not a loopback address", o.Listen)
	}
	if s.credentials, err = credentialsFor(o.Password); err != nil {
		return err
	}
	listener, err := net.ListenTCP("tcp", address)
	if err == nil {
		s.tcp = listener
	}
	return err
}

func (s *Server) closeListeners() (err error) {
	if s.socketPath != "" {
		err = os.Remove(s.socketPath)
	}
	for _, listener := range []net.Listener{s.socket, s.tcp} {
		if listener != nil {
			err = cmp.Or(err, listener.Close())
		}
	}
	return err
}
