package pgwire

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/xdg-go/scram"

	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/internal/sqlstate"
)

// The first message has one of these numbers, or else a version of the protocol.
const (
	cancelRequest = 80877102
	sslRequest    = 80877103
	gssRequest    = 80877104
)

// maxStartupBytes bounds the messages of a client that has not logged in.
const maxStartupBytes = 10_000

const (
	invalidAuthorization sqlstate.Code = "28000"
	invalidPassword      sqlstate.Code = "28P01"
	tooManyConnections   sqlstate.Code = "53300"
)

// start takes a client from its first message to the moment when it may send a query. It returns io.EOF after a request to cancel.
func (s *session) start(remote bool) error {
	o := &s.server.options
	deadline := time.Now().Add(o.AuthTimeout)
	if err := s.conn.SetDeadline(deadline); err != nil {
		return err
	}
	startup, err := s.negotiate(remote && o.TLS != nil, deadline)
	if err == nil && remote {
		err = s.authenticate(deadline)
	}
	if err != nil {
		return err
	}
	_, _ = rand.Read(s.secret[:]) // it never fails
	if !s.server.admit(s) {
		return tooManyConnections.Errorf("the server has its limit of %d connections", o.MaxConnections)
	}
	s.native = startup.Parameters[nativeSetting] == nativeVersion
	writes := o.Write && (!s.native || startup.Parameters[readOnlySetting] != "true")
	if s.db, err = s.server.store.RestrictedConn(db.Rights{Write: writes, Files: o.Files}); err != nil {
		return err
	}
	s.send(&pgproto3.AuthenticationOk{})
	if err := s.applyStartup(startup.Parameters); err != nil {
		return err
	}
	s.send(&pgproto3.BackendKeyData{ProcessID: s.id, SecretKey: s.secret[:]})
	return s.ready()
}

// negotiate answers the requests for encryption that may precede the startup message.
func (s *session) negotiate(needsTLS bool, deadline time.Time) (*pgproto3.StartupMessage, error) {
	for {
		body, err := s.readBody(maxStartupBytes)
		if err != nil || len(body) < 4 {
			return nil, cmp.Or(err, sqlstate.ProtocolViolation.New("the first message is too short"))
		}
		switch code := binary.BigEndian.Uint32(body); {
		case code == cancelRequest:
			var request pgproto3.CancelRequest
			if request.Decode(body) == nil {
				s.server.cancel(request.ProcessID, request.SecretKey)
			}
			return nil, io.EOF
		case code == sslRequest && needsTLS:
			s.out, needsTLS = append(s.out, 'S'), false
			err = s.flush(deadline)
			s.use(tls.Server(s.conn, s.server.options.TLS)) // drops anything that was sent ahead in the clear
		case code == sslRequest, code == gssRequest:
			s.out = append(s.out, 'N')
			err = s.flush(deadline)
		case needsTLS:
			return nil, invalidAuthorization.New("this server requires TLS")
		default:
			return s.readStartup(body)
		}
		if err != nil {
			return nil, err
		}
	}
}

// readStartup tells a client that asks for more than version 3.0 that it gets just that.
func (s *session) readStartup(body []byte) (*pgproto3.StartupMessage, error) {
	major, minor := binary.BigEndian.Uint16(body), binary.BigEndian.Uint16(body[2:])
	if major != 3 {
		return nil, sqlstate.FeatureNotSupported.Errorf("version %d.%d of the protocol is not supported", major, minor)
	}
	clear(body[2:4])
	startup := new(pgproto3.StartupMessage)
	if err := startup.Decode(body); err != nil {
		return nil, sqlstate.Ensure(err, sqlstate.ProtocolViolation)
	}
	extensions := slices.DeleteFunc(slices.Sorted(maps.Keys(startup.Parameters)), func(name string) bool { return !strings.HasPrefix(name, "_pq_.") })
	for _, name := range extensions {
		delete(startup.Parameters, name)
	}
	if minor > 0 || len(extensions) > 0 {
		s.send(&pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: pgproto3.ProtocolVersion30, UnrecognizedOptions: extensions})
	}
	return startup, nil
}

const (
	mechanism = "SCRAM-SHA-256"
	// iterations is PostgreSQL's default. Clients do that work at each connection.
	iterations = 4096
)

func credentialsFor(password string) (scram.StoredCredentials, error) {
	client, err := scram.SHA256.NewClient("", password, "")
	if err != nil { // PostgreSQL's clients use a password that SASLprep refuses as it is
		if client, err = scram.SHA256.NewClientUnprepped("", password, ""); err != nil {
			return scram.StoredCredentials{}, errors.New("the password cannot be used")
		}
	}
	return client.GetStoredCredentialsWithError(scram.KeyFactors{Salt: rand.Text(), Iters: iterations})
}

// authenticate takes any user name. There is one password.
func (s *session) authenticate(deadline time.Time) error {
	server, err := scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) { return s.server.credentials, nil })
	if err != nil {
		return err
	}
	ask := func(question pgproto3.BackendMessage, answer pgproto3.FrontendMessage) error {
		s.send(question)
		if err := s.flush(deadline); err != nil {
			return err
		}
		kind, body, err := s.read(maxStartupBytes)
		if err == nil && (kind != 'p' || answer.Decode(body) != nil) {
			return invalidAuthorization.New("a password is required")
		}
		return err
	}
	var first pgproto3.SASLInitialResponse
	if err := ask(&pgproto3.AuthenticationSASL{AuthMechanisms: []string{mechanism}}, &first); err != nil {
		return err
	}
	conversation := server.NewConversation()
	challenge, err := conversation.Step(string(first.Data))
	if err != nil || first.AuthMechanism != mechanism {
		return invalidAuthorization.New("the client does not speak " + mechanism)
	}
	var proof pgproto3.SASLResponse
	if err := ask(&pgproto3.AuthenticationSASLContinue{Data: []byte(challenge)}, &proof); err != nil {
		return err
	}
	verdict, err := conversation.Step(string(proof.Data))
	if err != nil || !conversation.Valid() {
		return invalidPassword.New("the password is wrong")
	}
	s.send(&pgproto3.AuthenticationSASLFinal{Data: []byte(verdict)})
	return nil
}
