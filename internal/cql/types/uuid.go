package types

import (
	"encoding/binary"
	"sync/atomic"
	"time"
	"uuid"
)

// A version 1 UUID counts ticks of 100 ns since 15 October 1582.
const (
	ticksPerMilli = 10_000
	unixTicks     = 0x01B21DD213814000
)

// NewUUID returns a random, version 4 UUID.
func NewUUID() []byte {
	v := uuid.NewV4()
	return v[:]
}

var (
	lastTicks atomic.Int64
	madeUp    atomic.Uint64 // timeuuids made for other clocks than the system's
	// node is random, and has the multicast bit so that no network card shares it.
	node = binary.BigEndian.Uint64(NewUUID()[8:]) | 1<<40
)

// NewTimeUUID returns a unique timeuuid for now. As long as now does not go
// back, each is greater than the one before.
func NewTimeUUID(now time.Time) []byte {
	wanted := now.UnixMicro()*10 + unixTicks
	for {
		last := lastTicks.Load()
		if distance := wanted - last; max(distance, -distance) > 1000*ticksPerMilli && time.Since(now).Abs() > time.Second {
			// A made-up clock must not move everyone else's, so its ticks stay as
			// they are and the node counts up, in the order of signed bytes.
			const counted = 1<<40 - 1
			return timeUUID(wanted, node&^counted|((node>>1)&(counted>>1)+madeUp.Add(1)^signedBytes)&counted)
		}
		if ticks := max(wanted, last+1); lastTicks.CompareAndSwap(last, ticks) {
			return timeUUID(ticks, node)
		}
	}
}

// MinTimeUUID returns the least timeuuid of a millisecond since 1970.
func MinTimeUUID(millis int64) []byte { return timeUUID(millis*ticksPerMilli+unixTicks, signedBytes) }

// MaxTimeUUID returns the greatest timeuuid of a millisecond since 1970.
func MaxTimeUUID(millis int64) []byte {
	return timeUUID((millis+1)*ticksPerMilli+unixTicks-1, ^uint64(signedBytes))
}

// TimeUUIDMillis returns the time of a timeuuid, in milliseconds since 1970.
// Like Cassandra, it rounds an earlier time up.
func TimeUUIDMillis(v []byte) int64 {
	micros := int64(uuidTicks(binary.BigEndian.Uint64(v)))/10 - unixTicks/10
	return micros / 1000
}

// UUIDVersion returns the version of a UUID that is not empty.
func UUIDVersion(v []byte) int { return int(v[6] >> 4) }

func timeUUID(ticks int64, low uint64) []byte {
	v := binary.BigEndian.AppendUint64(make([]byte, 0, 16), timeUUIDHigh(uint64(ticks)))
	return binary.BigEndian.AppendUint64(v, low)
}

// timeUUIDHigh lays the ticks out as the first half of a UUID, low bits first.
func timeUUIDHigh(ticks uint64) uint64 {
	return ticks<<32 | ticks>>16&0xFFFF0000 | 0x1000 | ticks>>48&0xFFF
}

func uuidTicks(high uint64) uint64 { return high&0xFFF<<48 | high&0xFFFF0000<<16 | high>>32 }

// parseUUID reads the one form that CQL has, of the several that uuid.Parse takes.
func parseUUID(text string) ([]byte, bool) {
	v, err := uuid.Parse(text)
	return v[:], err == nil && len(text) == 36
}

func appendUUID(dst, v []byte) []byte {
	dst, _ = uuid.UUID(v).AppendText(dst) // which cannot fail
	return dst
}
