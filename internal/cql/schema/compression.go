package schema

import (
	"math"
	"strconv"
	"strings"
)

const compressionPackage = "org.apache.cassandra.io.compress."

// compressors holds the rules for each compressor's own sub-options.
var compressors = map[string]subOptions{
	compressionPackage + "DeflateCompressor": nil,
	compressionPackage + "NoopCompressor":    nil,
	compressionPackage + "SnappyCompressor":  nil,
	compressionPackage + "LZ4Compressor": {
		"lz4_compressor_type":       exactly("fast", "high"),
		"lz4_high_compressor_level": integer(1, 17),
	},
	compressionPackage + "ZstdCompressor": {"compression_level": integer(-1<<17, 22)},
}

func normalizeCompression(m map[string]string) (map[string]string, error) {
	enabled, hasEnabled := take(m, "enabled")
	if hasEnabled && !isOneOf(enabled, "true") || !hasEnabled && len(m) == 0 {
		if len(m) > 0 {
			return nil, configf("If the 'enabled' option is set to false no other options must be specified")
		}
		return map[string]string{"enabled": "false"}, nil
	}
	class, ok := take(m, "class")
	if !ok {
		return nil, configf("Missing sub-option 'class' for the 'compression' option.")
	}
	if class == "" {
		return nil, configf("The 'class' option must not be empty. To disable compression use 'enabled' : false")
	}
	class = className(compressionPackage, class)
	chunk, err := takeChunkLength(m)
	if err != nil {
		return nil, err
	}
	ratio, err := takeCompressRatio(m)
	if err != nil {
		return nil, err
	}
	if err := checkCompressor(class, m); err != nil {
		return nil, err
	}
	m["class"], m["chunk_length_in_kb"] = class, strconv.FormatInt(chunk, 10)
	if ratio != 0 {
		m["min_compress_ratio"] = formatDouble(ratio)
	}
	return m, nil
}

func checkCompressor(class string, m map[string]string) error {
	rules, ok := compressors[class]
	if !ok {
		return configf("Could not create Compression for type %s", class).
			Hintf("The compressors are %s", shortNames(compressionPackage, sortedKeys(compressors)))
	}
	unknown, err := rules.check(m)
	if err == nil && len(unknown) > 0 {
		return configf("Unknown compression options %s", strings.Join(unknown, ", "))
	}
	return err
}

func takeChunkLength(m map[string]string) (int64, error) {
	text, ok := take(m, "chunk_length_in_kb")
	if !ok {
		text = defaultOptions.Compression["chunk_length_in_kb"]
	}
	switch n, ok := parseInt(text); {
	case !ok:
		return 0, configf("Invalid value for chunk_length_in_kb: %s", text)
	case n > math.MaxInt32/1024:
		return 0, configf("Value of chunk_length_in_kb is too large (%d)", n)
	case n <= 0:
		return 0, configf("Invalid negative or null chunk_length_in_kb")
	case n&(n-1) != 0:
		return 0, configf("chunk_length_in_kb must be a power of 2")
	default:
		return n, nil
	}
}

func takeCompressRatio(m map[string]string) (float64, error) {
	text, ok := take(m, "min_compress_ratio")
	if !ok {
		return 0, nil
	}
	switch ratio, ok := parseDouble(text); {
	case !ok:
		return 0, configf("Invalid value for min_compress_ratio: %s", text)
	case ratio < 0:
		return 0, configf("Invalid negative min_compress_ratio")
	case ratio > 0 && ratio < 1:
		return 0, configf("min_compress_ratio can either be 0 or greater than or equal to 1")
	default:
		return ratio, nil
	}
}
