package access

import (
	"slices"
	"strings"
	"testing"

	"github.com/partita-db/partita/cluster"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/server/client"
	"github.com/partita-db/partita/internal/server/protocol"
	"github.com/partita-db/partita/test/harness"
)

const wrongPassword = "not-the-password"

func TestClients(t *testing.T) {
	t.Parallel()
	checkClients(t, secure(t))
}

func checkClients(t *testing.T, n node) {
	for _, flag := range []string{"--connect", "--cluster"} {
		t.Run("shell"+flag, func(t *testing.T) { checkShell(t, n, flag) })
	}
	t.Run("package", func(t *testing.T) { checkPackage(t, n) })
	t.Run("versions", func(t *testing.T) { checkVersions(t, n) })
}

func checkShell(t *testing.T, n node, flag string) {
	stranger, _ := harness.Certify(t)
	right := []string{"--credentials", credentials(t, superuser, superPassword)}
	wrong := []string{"--credentials", credentials(t, superuser, wrongPassword)}
	trusting := []string{"--tls-ca", n.certificate}
	shell := func(address string, flags ...[]string) []string {
		return append([]string{"shell", "--format", "csv", "-e", "LIST ROLES OF " + superuser, flag, address}, slices.Concat(flags...)...)
	}
	command(t, "", 0, superuser+",true,true", shell(n.address(), right, trusting)...)
	for phrase, args := range map[string][]string{
		"password are incorrect":           shell(n.address(), wrong, trusting),
		"its password, and none was given": shell(n.address(), trusting),
		"certificate is not trusted":       shell(n.address(), wrong, []string{"--tls-ca", stranger}),
		"certificate is for another host":  shell("127.0.0.1:"+n.port, wrong, trusting),
		"only TLS":                         shell(n.address(), wrong),
	} {
		if printed := command(t, "", 1, phrase, args...); strings.Contains(printed, wrongPassword) {
			t.Errorf("the password is in: %s", printed)
		}
	}
}

func checkPackage(t *testing.T, n node) {
	stranger, _ := harness.Certify(t)
	trusting := n.options(t, "", "").TLS
	hosts := []string{n.address()}
	db, err := cluster.Config{Hosts: hosts, Username: superuser, Password: superPassword, TLS: trusting}.Deploy(t.Context(), nil)
	check(t, err)
	check(t, db.Close())
	for phrase, config := range map[string]cluster.Config{
		"password are incorrect":          {Hosts: hosts, TLS: trusting},
		"certificate is not trusted":      {Hosts: hosts, TLS: node{certificate: stranger}.options(t, "", "").TLS},
		"certificate is for another host": {Hosts: []string{"127.0.0.1:" + n.port}, TLS: trusting},
	} {
		config.Username, config.Password = superuser, wrongPassword
		_, err := config.Deploy(t.Context(), nil)
		if wantError(t, err, phrase); err != nil && strings.Contains(err.Error(), wrongPassword) {
			t.Errorf("the password is in: %v", err)
		}
	}
}

func checkVersions(t *testing.T, n node) {
	for _, dialect := range []client.Options{
		{Version: 3}, {Version: 4, Compression: protocol.Snappy}, {Version: 5}, {Version: 5, Compression: protocol.LZ4},
	} {
		o := n.options(t, superuser, superPassword)
		o.Version, o.Compression = dialect.Version, dialect.Compression
		conn, err := n.dial(t, o)
		check(t, err)
		run(t, conn, "LIST USERS")
		o.Password = wrongPassword
		if _, err := n.dial(t, o); err == nil || diag.From(err).Code != diag.BadCredentials {
			t.Errorf("version %d: a wrong password got %v", o.Version, err)
		}
	}
}

func TestTLSToAServerWithout(t *testing.T) {
	t.Parallel()
	n := serve(t, "--memory")
	for _, flag := range []string{"--connect", "--cluster"} {
		command(t, "", 1, "does not speak TLS", "shell", "-e", ";", "--tls", flag, n.address())
	}
}

func TestClientCertificates(t *testing.T) {
	t.Parallel()
	cert, key := harness.Certify(t)
	otherCert, otherKey := harness.Certify(t)
	n := secure(t, "--listen-ca", cert)
	for _, flag := range []string{"--connect", "--cluster"} {
		shell := []string{"shell", "-e", "LIST USERS", flag, n.address(), "--tls-ca", n.certificate}
		signedIn := slices.Clip(append(shell, "--credentials", credentials(t, superuser, superPassword)))
		command(t, "", 0, superuser, append(signedIn, "--tls-cert", cert, "--tls-key", key)...)
		command(t, "", 1, "client certificate", signedIn...)
		command(t, "", 1, "client certificate", append(signedIn, "--tls-cert", otherCert, "--tls-key", otherKey)...)
		command(t, "", 1, "none was given", append(shell, "--tls-cert", cert, "--tls-key", key)...)
	}
}
