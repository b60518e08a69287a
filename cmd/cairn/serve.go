package main

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/db"
	"github.com/cairn/cairn/db/pgwire"
)

// passwordVariable is read because an argument would show in the list of processes.
const passwordVariable = "CAIRN_PASSWORD"

func (a *app) serveCommand() *cobra.Command {
	var options pgwire.Options
	var passwordFile, certificate, key string
	cmd := &cobra.Command{
		Use:   "serve DB",
		Short: "Serve a database to psql and other clients of PostgreSQL, until Ctrl-C",
		Long: "Serves a database over PostgreSQL's protocol, on a socket in its directory that only its owner can use.\n" +
			"Clients can change nothing and reach no file, unless flags let them.",
		Example: "  cairn serve shop.cairn\n  cairn serve shop.cairn --write --listen 127.0.0.1:5433 --password-file secret.txt",
		Args:    arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if options.Password, err = password(passwordFile); err != nil {
				return err
			}
			if options.TLS, err = tlsConfig(certificate, key); err != nil {
				return err
			}
			options.Logger = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			return a.withDatabase(cmd.Context(), args[0], mustExist, func(ctx context.Context, store *db.DB) error { return a.serve(ctx, store, &options) })
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.Write, "write", false, "let clients change the database")
	flags.StringVar(&options.Files, "files", "", "let their SQL reach the files beneath this `directory`")
	flags.StringVar(&options.SocketDir, "socket-dir", "", "`directory` for the socket (default: the database's)")
	flags.StringVar(&options.Listen, "listen", "", "also serve this TCP `address`, which needs a password and, unless it is loopback, TLS")
	flags.StringVar(&passwordFile, "password-file", "", "`file` that has the password (default: the variable "+passwordVariable+")")
	flags.StringVar(&certificate, "tls-cert", "", "`file` that has the certificate, in PEM")
	flags.StringVar(&key, "tls-key", "", "`file` that has its private key")
	flags.IntVar(&options.MaxConnections, "max-connections", 0, "most clients at once (default 100)")
	flags.DurationVar(&options.StatementTimeout, "statement-timeout", 0, "longest time for a statement (default 5m)")
	return cmd
}

func (a *app) serve(ctx context.Context, store *db.DB, options *pgwire.Options) error {
	server, err := pgwire.Serve(store, options)
	if err != nil {
		return err
	}
	if socket := server.Socket(); socket != "" {
		a.note("listening in %s; give that to psql -h", filepath.Dir(socket))
	}
	if address := server.Addr(); address != nil {
		a.note("listening on %s", address)
	}
	<-ctx.Done()
	return server.Close()
}

func password(file string) (string, error) {
	if file == "" {
		return os.Getenv(passwordVariable), nil
	}
	data, err := os.ReadFile(file)
	return strings.TrimRight(string(data), "\r\n"), err
}

func tlsConfig(certificate, key string) (*tls.Config, error) {
	if certificate == "" || key == "" {
		if certificate != key {
			return nil, errors.New("--tls-cert and --tls-key go together")
		}
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(certificate, key)
	return &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}, err
}
