package vertica_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vtm/vtm/sim/wire"
	"github.com/vtm/vtm/vertica"
)

const oddPassword = "hunter2 @/#?%:+é"

func TestLoginSendsLabelAndPassword(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	cfg := vertica.Config{Hosts: []string{listener.Addr().String()}, User: "me@corp", Database: "my db", Password: oddPassword}

	for _, auth := range []wire.Auth{wire.SHA512, wire.MD5, wire.Cleartext} {
		done := make(chan struct{})
		go func() {
			defer close(done)
			_, _ = vertica.Connect(t.Context(), cfg, vertica.Options{Label: "vtm test"}) // the server hangs up
		}()
		socket, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		client := wire.NewConn(socket)
		hello, err := client.ReadHello(nil)
		if p := hello.Params; err != nil || p["client_label"] != "vtm test" || p["user"] != cfg.User || p["database"] != cfg.Database {
			t.Errorf("the startup packet holds %q, %v", p, err)
		}
		if !client.Challenge(auth, cfg.User, oddPassword) {
			t.Errorf("method %d: the password was wrong", auth)
		}
		socket.Close()
		<-done
	}
}

func TestRotatedPasswordFile(t *testing.T) {
	db, _ := newSim(t)
	db.Exec("CREATE USER u IDENTIFIED BY " + vertica.QuoteLiteral(oddPassword))
	cfg := db.Config
	cfg.User, cfg.PasswordFile = "u", filepath.Join(t.TempDir(), "password")
	save := func(password string) {
		if err := os.WriteFile(cfg.PasswordFile, []byte(password+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	save("hunter2")
	if _, err := vertica.Connect(t.Context(), cfg, vertica.Options{}); !vertica.IsLoginRefused(err) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("with the old password: %v", err)
	}
	save(oddPassword)
	connect(t, cfg, vertica.Options{})
}

func TestPasswordInItsGracePeriod(t *testing.T) {
	db, _ := newSim(t)
	db.Exec("CREATE USER u IDENTIFIED BY 'hunter2'")
	cfg := db.Config
	cfg.User, cfg.Password = "u", "hunter2"
	if connect(t, cfg, vertica.Options{}).PasswordInGrace() {
		t.Error("a fresh password is said to have expired")
	}
	db.Server.StartGracePeriod("u")
	if conn := connect(t, cfg, vertica.Options{}); !conn.PasswordInGrace() || exec(t, conn, "SELECT 7") != 7 {
		t.Error("the session must work, and know of the warning")
	}
}
