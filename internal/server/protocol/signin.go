package protocol

import (
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
)

// passwordAuthenticator is the class by which drivers know to send a password.
const passwordAuthenticator = "org.apache.cassandra.auth.PasswordAuthenticator"

// AppendAuthenticate appends the body of AUTHENTICATE, which asks for a password.
func AppendAuthenticate(dst []byte) []byte { return appendString(dst, passwordAuthenticator) }

// AppendAuthSuccess appends the body of AUTH_SUCCESS.
func AppendAuthSuccess(dst []byte) []byte { return appendBytes(dst, nil) }

// AuthResponse answers AUTHENTICATE, in the form of SASL's PLAIN mechanism.
type AuthResponse struct{ Role, Password string }

// Opcode implements Request.
func (*AuthResponse) Opcode() Opcode { return OpAuthResponse }

// Append implements Request.
func (a *AuthResponse) Append(dst []byte, _ Version) []byte {
	return appendLongBytes(dst, []byte("\x00"+a.Role+"\x00"+a.Password))
}

// Decode is the reverse of Append. Like Cassandra, it ignores the first field,
// which names a role to act as.
func (a *AuthResponse) Decode(d *Decoder) error {
	fields := strings.SplitN(string(d.bytes()), "\x00", 4)
	switch {
	case d.Err() != nil:
		return d.Err()
	case len(fields) > 3:
		return diag.Errorf(diag.BadCredentials, `Credential format error: username or password is empty or contains NUL(\0) character`)
	case len(fields) < 2 || fields[len(fields)-1] == "":
		return diag.Errorf(diag.BadCredentials, "Password must not be null")
	case len(fields) < 3 || fields[1] == "":
		return diag.Errorf(diag.BadCredentials, "Authentication ID must not be null")
	}
	a.Role, a.Password = fields[1], fields[2]
	return nil
}
