package harness

import (
	"context"
	"time"

	"github.com/partita-db/partita/internal/server/client"
)

// Join returns a session on a connection that the caller has made, and will close.
// It neither creates the keyspace for which $ks stands, nor uses it.
func Join(ctx context.Context, server Server, conn *client.Conn, keyspace string) *Session {
	return &Session{ctx: ctx, server: server, conn: conn, keyspace: keyspace, now: time.Now().Unix()}
}
