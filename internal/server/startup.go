package server

import (
	"strconv"
	"strings"

	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/server/protocol"
)

var supported = map[string][]string{
	protocol.OptionCQLVersion:       {system.CQLVersion},
	protocol.OptionCompression:      {string(protocol.Snappy), string(protocol.LZ4)},
	protocol.OptionProtocolVersions: protocol.VersionNames,
}

func (c *conn) startup(stream int16, d *protocol.Decoder) error {
	if c.started {
		return violation("Unexpected message STARTUP, the connection is already initialized")
	}
	options := map[string]string{}
	for key, value := range d.StringMap() {
		options[strings.ToUpper(key)] = strings.ToValidUTF8(value, "")
	}
	if err := d.Err(); err != nil {
		return err
	}
	if err := checkCQLVersion(options[protocol.OptionCQLVersion]); err != nil {
		return err
	}
	framing, err := chooseFraming(c.version, options[protocol.OptionCompression])
	if err != nil {
		return err
	}
	c.client.Address, c.client.Version, c.client.Options = addrPort(c.socket.RemoteAddr()), int(c.version), options
	c.greet(stream)
	c.flush() // that was the last message in the old framing
	c.reader.Framing, c.writer.Framing = framing, framing
	c.started, c.diagnostics = true, options[protocol.OptionDiagnostics] != ""
	return nil
}

func checkCQLVersion(version string) error {
	if version == "" {
		return violation("Missing value CQL_VERSION in STARTUP message")
	}
	major, _, _ := strings.Cut(version, ".")
	if n, _ := strconv.Atoi(major); n < 3 {
		return violation("CQL version %s is not supported; ask for 3.0.0 or later", version)
	}
	return nil
}

func chooseFraming(version protocol.Version, compression string) (protocol.Framing, error) {
	f := protocol.Framing{Segmented: version >= protocol.V5, Compression: protocol.Compression(strings.ToLower(compression))}
	switch {
	case f.Compression == protocol.Snappy && f.Segmented:
		return f, violation("Snappy compression is not supported in protocol V5; use lz4")
	case f.Compression != "" && f.Compression != protocol.LZ4 && f.Compression != protocol.Snappy:
		return f, violation("Unknown compression algorithm: %s", compression)
	}
	return f, nil
}
