package pgwire_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/db/pgwire"
)

func TestClientsChangeNothingAndReachNoFileByDefault(t *testing.T) {
	f, folder := serve(t, nil), t.TempDir()
	secret, out := filepath.Join(folder, "secret.csv"), filepath.Join(folder, "out.csv")
	check(t, os.WriteFile(secret, []byte("id\n99\n"), 0o600))
	commits := f.store.Stats().Commits
	for _, mode := range []string{"simple_protocol", "describe_exec"} {
		for _, sql := range []string{
			"DELETE FROM items", "DROP TABLE items", "CREATE TEMP TABLE t (n INTEGER)", "BEGIN READ WRITE; DELETE FROM items", "BEGIN; COMMIT; DELETE FROM items",
			"EXPLAIN ANALYZE DELETE FROM items", "PREPARE p AS DELETE FROM items; EXECUTE p", "SELECT nextval('numbers')", "SELECT setval('numbers', 9)",
			"VACUUM", "CHECKPOINT", "OPTIMIZE items", "BEGIN IMMEDIATE", "BEGIN; LOCK TABLE items", "BEGIN; FROM items FOR UPDATE", "COPY items FROM STDIN",
			"FROM '" + secret + "'", "FROM read_text('" + secret + "')", "FROM glob('" + folder + "/*')", "COPY (FROM '" + secret + "') TO STDOUT",
			"COPY items TO '" + out + "'", "COPY items TO '-'", "FROM '-'", "SET files = '" + folder + "'",
		} {
			conn := f.connect("default_query_exec_mode=" + mode)
			var err error
			for statement := range strings.SplitSeq(sql, "; ") {
				rows, _ := conn.Query(ctx, statement)
				rows.Close()
				err = rows.Err()
			}
			if err == nil || strings.Contains(err.Error(), "XX000") {
				t.Errorf("%s gives %v", sql, err)
			}
			check(t, conn.Close(ctx))
		}
	}
	if _, err := os.Stat(out); err == nil || f.store.Stats().Commits != commits {
		t.Error("a file was written, or a transaction committed")
	}
	if _, err := f.try("options='-c files=" + folder + "'"); err == nil {
		t.Error("a client has chosen its own files")
	}

	reader := serve(t, &pgwire.Options{Files: folder}).connect("")
	want(t, reader, 99, "FROM 'secret.csv'")
	_ = wantFailure(t, reader, "25006", "COPY items TO 'out.csv'")
}

func TestSocket(t *testing.T) {
	f := serve(t, nil)
	if info, err := os.Stat(f.server.Socket()); err != nil || info.Mode() != fs.ModeSocket|0o600 || f.server.Addr() != nil {
		t.Errorf("the socket is %v, %v; the address %v", info, err, f.server.Addr())
	}
	if _, err := pgwire.Serve(f.store, nil); err == nil || !strings.Contains(err.Error(), "already listening") {
		t.Errorf("a second server gives %v", err)
	}
	if _, err := pgwire.Serve(f.store, &pgwire.Options{SocketDir: "/" + strings.Repeat("x", 100)}); err == nil || !strings.Contains(err.Error(), "shorter") {
		t.Errorf("a long path gives %v", err)
	}
	backup := filepath.Join(shortDir(t), "backup")
	check(t, f.store.Backup(ctx, backup))
	stale, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(backup, pgwire.SocketName), Net: "unix"}) // so the backup has none
	check(t, err)
	stale.SetUnlinkOnClose(false)
	check(t, stale.Close())
	copied, err := db.Open(backup, nil)
	check(t, err)
	server, err := pgwire.Serve(copied, nil)
	check(t, err)
	conn := fixture{t, copied, server}.connect("")
	exec(t, conn, "BEGIN")
	want(t, conn, 3, "SELECT count(*) FROM items")
	check(t, server.Close())
	check(t, copied.Close())
	if _, err := os.Stat(server.Socket()); err == nil {
		t.Error("the socket outlasts its server")
	}
}

func selfSigned(t *testing.T) *tls.Config {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	check(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	check(t, err)
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}, MinVersion: tls.VersionTLS12}
}

func (f fixture) overTCP(settings string) string {
	return fmt.Sprintf("host=127.0.0.1 port=%d %s", f.server.Addr().(*net.TCPAddr).Port, settings)
}

// dial opens a connection to the server that sends only what the test writes.
func dial(t *testing.T, address net.Addr) (net.Conn, *pgproto3.Frontend) {
	conn, err := net.Dial(address.Network(), address.String())
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn, pgproto3.NewFrontend(conn, conn)
}

func (f fixture) socket() net.Addr { return &net.UnixAddr{Name: f.server.Socket(), Net: "unix"} }

func TestTCPNeedsAPassword(t *testing.T) {
	f := serve(t, &pgwire.Options{Listen: "127.0.0.1:0", Password: "sésame"})
	for options, cause := range map[pgwire.Options]string{{Listen: "127.0.0.1:0"}: "needs a password", {Listen: ":0", Password: "x"}: "needs TLS"} {
		if _, err := pgwire.Serve(f.store, &options); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("listening on %s gives %v", options.Listen, err)
		}
	}
	want(t, f.connect(f.overTCP("password=sésame")), 3, "SELECT count(*) FROM items")
	for _, password := range []string{"''", "sesame"} {
		_, err := f.try(f.overTCP("sslmode=disable password=" + password))
		_ = wantCode(t, err, "28P01")
	}
	for _, instead := range []pgproto3.FrontendMessage{&pgproto3.Query{String: "FROM items"}, &pgproto3.PasswordMessage{Password: "sésame"}} {
		conn, front := dial(t, f.server.Addr())
		front.Send(&pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: map[string]string{"user": "anyone"}})
		front.Send(instead)
		check(t, front.Flush())
		if answer, _ := io.ReadAll(conn); !strings.Contains(string(answer), "28000") {
			t.Errorf("%T in the place of SCRAM gives %q", instead, answer)
		}
	}

	f = serve(t, &pgwire.Options{Listen: "127.0.0.1:0", Password: "x", TLS: selfSigned(t)})
	want(t, f.connect(f.overTCP("password=x sslmode=require")), 3, "SELECT count(*) FROM items")
	_, err := f.try(f.overTCP("password=x sslmode=disable"))
	_ = wantCode(t, err, "28000")
}

const endless = "SELECT sum(hash(i) % 7) FROM range(1000000000000000) r(i)"

func TestCancellation(t *testing.T) {
	conn := serve(t, nil).connect("")
	outcome := make(chan error, 1)
	go func() { outcome <- conn.PgConn().Exec(ctx, endless).Close() }()
	eventually(t, "the statement is cancelled", func() bool {
		check(t, conn.PgConn().CancelRequest(ctx))
		return len(outcome) > 0
	})
	_ = wantCode(t, <-outcome, "57014")
	exec(t, conn, "SET statement_timeout = 5")
	if fault := wantFailure(t, conn, "57014", endless); !strings.Contains(fault.Message, "time limit") {
		t.Errorf("the message is %q", fault.Message)
	}
}

func TestLimits(t *testing.T) {
	f := serve(t, &pgwire.Options{MaxConnections: 1, MaxMessageBytes: 20_000})
	for range 100 { // silent ones keep no one out
		dial(t, f.socket())
	}
	conn := f.connect("")
	_, err := f.try("")
	_ = wantCode(t, err, "53300")
	for i := 0; err == nil || i == 0; i++ {
		_, err = conn.Prepare(ctx, fmt.Sprint("s", i), "SELECT 1")
	}
	_ = wantCode(t, err, "54000")
	_ = wantFailure(t, conn, "08P01", "SELECT '"+strings.Repeat("x", 20_000)+"'")

	silent, _ := dial(t, serve(t, &pgwire.Options{AuthTimeout: time.Millisecond}).socket())
	if _, err := io.ReadAll(silent); err != nil {
		t.Error(err)
	}
}

func TestIdleClientsHoldNothingForLong(t *testing.T) {
	f := serve(t, &pgwire.Options{Write: true, IdleTimeout: 200 * time.Millisecond})
	for _, sql := range []string{"BEGIN; DELETE FROM items", "FROM range(100000000000)", "COPY items FROM STDIN"} {
		conn, front := dial(t, f.socket())
		front.Send(&pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: map[string]string{"user": "anyone"}})
		front.Send(&pgproto3.Query{String: sql})
		check(t, front.Flush())
		eventually(t, "the connection is closed after "+sql, func() bool {
			_, err := conn.Write(nil)
			return err != nil
		})
	}
	if changed, err := f.store.Exec(ctx, "DELETE FROM items"); changed != 3 || err != nil || f.store.Stats().QueryBytes != 0 {
		t.Errorf("the host deletes %d rows, with the error %v", changed, err)
	}
}

// FuzzClient sends any bytes as a client that may write. The server must answer with no internal error, and end.
func FuzzClient(f *testing.F) {
	seed := func(messages ...pgproto3.FrontendMessage) {
		var data []byte
		for _, m := range messages {
			data, _ = m.Encode(data)
		}
		f.Add(data)
	}
	startup := &pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion32, Parameters: map[string]string{"user": "u", "options": "-c TimeZone=UTC"}}
	seed(&pgproto3.SSLRequest{}, startup, &pgproto3.Query{String: "FROM t; SELECT ''"})
	seed(&pgproto3.CancelRequest{ProcessID: 1, SecretKey: []byte("abcd")})
	for format := range int16(2) {
		for _, oid := range []uint32{0, 17, 20, 1007, 1184, 1186, 1700} {
			seed(startup, &pgproto3.Parse{Query: "SELECT $1", ParameterOIDs: []uint32{oid}}, &pgproto3.Describe{ObjectType: 'S'},
				&pgproto3.Bind{ParameterFormatCodes: []int16{format}, Parameters: [][]byte{make([]byte, 8)}}, &pgproto3.Execute{}, &pgproto3.Sync{})
		}
	}
	for options, data := range map[string]string{"": "1\ta\\x41\\n\t{1}\n\\.\n", "CSV": "1,\"a\"\"\",{}\r\n", "BINARY": "PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00\xff\xff"} {
		seed(startup, &pgproto3.Query{String: "COPY t FROM STDIN " + options}, &pgproto3.CopyData{Data: []byte(data)}, &pgproto3.CopyDone{})
	}
	store, err := db.Open(db.InMemory, &db.Options{MemoryLimit: 256 << 20})
	check(f, err)
	server, err := pgwire.Serve(store, &pgwire.Options{Write: true, SocketDir: shortDir(f), StatementTimeout: time.Second})
	check(f, err)
	f.Cleanup(func() { check(f, server.Close()); check(f, store.Close()) })
	f.Fuzz(func(t *testing.T, data []byte) {
		_, err := store.Exec(ctx, "CREATE OR REPLACE TABLE t (n INTEGER, s VARCHAR, l INTEGER[])")
		check(t, err)
		conn, _ := dial(t, &net.UnixAddr{Name: server.Socket(), Net: "unix"})
		go func() {
			_, _ = conn.Write(data)
			_ = conn.(*net.UnixConn).CloseWrite()
		}()
		if answer, _ := io.ReadAll(conn); strings.Contains(string(answer), "CXX000\x00") {
			t.Errorf("the answer is %q", answer)
		}
	})
}
