//go:build external

package drivers

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/partita-db/partita/test/harness"
)

func TestDriversSignIn(t *testing.T) {
	const password = "pässword: 1"
	credentials := filepath.Join(t.TempDir(), "credentials")
	check(t, os.WriteFile(credentials, []byte("[PlainTextAuthProvider]\nusername = root\npassword = "+password+"\n"), 0o600))
	cert, key := harness.Certify(t)
	host, port := split(serve(t, "--first-superuser", credentials, "--listen-cert", cert, "--listen-key", key))
	t.Setenv("LC_ALL", "C.UTF-8")
	for name, command := range map[string][]string{
		"python": {installed(t, "python/bin/python"), "python/signin.py"},
		"node":   {"node", "node/signin.js"},
		"java":   {"java", "-XX:TieredStopAtLevel=1", "-cp", installed(t, "java/*"), "java/SignIn.java"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := output(t, command[0], append(command[1:], host, port, cert, password, "wrong")...); got != "root\nrefused\n" {
				t.Errorf("it printed\n%s", got)
			}
		})
	}
	t.Run("cqlsh", func(t *testing.T) {
		t.Setenv("SSL_CERTFILE", cert)
		got := output(t, installed(t, "python/bin/cqlsh"), host, port, "--ssl", "--credentials", credentials, "--connect-timeout=60", "--request-timeout=60",
			"-e", "CREATE ROLE ann WITH PASSWORD = 'a' AND LOGIN = true; GRANT SELECT ON ALL KEYSPACES TO ann; LIST ROLES; LIST ALL OF ann")
		if got = strings.Join(strings.Fields(got), " "); !strings.Contains(got, "ann | False | True | {} | ALL") ||
			!strings.Contains(got, "ann | ann | <all keyspaces> | SELECT") {
			t.Errorf("it printed\n%s", got)
		}
	})
}

func TestPasswordsAtATerminal(t *testing.T) {
	home := t.TempDir()
	data := filepath.Join(home, "data")
	s := openTerminal(t, home, "superuser", "root", "--data", data)
	s.await("New password for root:")
	s.send("", "C-c")
	s.await("exit code 130\nend")

	s = openTerminal(t, home, "superuser", "root", "--data", data)
	s.await("New password for root:")
	s.send("unseen", "Enter")
	s.await("The same again:")
	s.send("unseen", "Enter")
	screens := s.await("exit code 0\nend")

	s = openTerminal(t, home, "shell", "--connect", start(t, "--data", data).Address)
	s.await("Role:")
	s.send("root", "Enter")
	s.await("Password:")
	s.send("unseen", "Enter")
	if screens += s.await("partita>"); strings.Contains(screens, "unseen") {
		t.Errorf("the password was shown:\n%s", screens)
	}
}
