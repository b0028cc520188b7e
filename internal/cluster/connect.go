package cluster

import (
	"fmt"
	"strings"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

func (o Options) connect() (*gocql.Session, error) {
	config, err := o.config()
	if err != nil {
		return nil, err
	}
	session, err := config.CreateSession()
	if err != nil {
		return nil, fmt.Errorf("cannot reach the cluster at %s: %w", strings.Join(config.Hosts, ", "), err)
	}
	return session, nil
}
