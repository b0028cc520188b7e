package access

import (
	"regexp"
	"strings"
	"sync/atomic"

	"golang.org/x/crypto/bcrypt"

	"github.com/partita-db/partita/internal/cql/diag"
)

const (
	// hashCost is Cassandra's too.
	hashCost = 10
	// highestCost keeps one sign-in to about a second.
	highestCost = 14
	// longestPassword is all that bcrypt reads.
	longestPassword = 72
)

// password is a role's password, as it is kept.
type password struct {
	hash   []byte
	proven atomic.Pointer[proof] // of the last credentials that matched
}

// decoy stands in for the password of a role that has none or does not exist, so
// that refusing it takes as long. Whether anything matches it is never asked.
var decoy = &password{hash: []byte("$2a$10$" + strings.Repeat(".", 53))}

func hashPassword(plain string) (*password, error) {
	if len(plain) > longestPassword {
		return nil, diag.Invalidf("a password can have at most %d bytes, since bcrypt ignores the rest", longestPassword)
	}
	if strings.Contains(plain, "\x00") {
		return nil, diag.Invalidf("a password cannot hold a NUL, since no driver could send it")
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(plain), hashCost)
	return &password{hash: hash}, err
}

var bcryptHash = regexp.MustCompile(`^\$2[aby]?\$\d\d\$[./A-Za-z0-9]{53}$`)

// adoptHash takes the text of HASHED PASSWORD.
func adoptHash(hash string) (*password, error) {
	cost, err := bcrypt.Cost([]byte(hash))
	if err != nil || !bcryptHash.MatchString(hash) {
		return nil, diag.Invalidf("Invalid hashed password value").Hintf("Give a bcrypt hash, such as a salted_hash of system_auth.roles.")
	}
	if cost > highestCost {
		return nil, diag.Invalidf("the hashed password has a cost of %d, and the most is %d", cost, highestCost)
	}
	return &password{hash: []byte(hash)}, nil
}

func (p *password) matches(plain string) bool {
	if bcrypt.CompareHashAndPassword(p.hash, []byte(plain)) == nil {
		return p != decoy
	}
	if cost, _ := bcrypt.Cost(p.hash); cost < hashCost { // a quick refusal would show that the role exists
		decoy.matches(plain)
	}
	return false
}
