package storage

// Usage is what a database takes of its disk, in bytes.
type Usage struct {
	Used int64
	Debt int64 // what compactions have yet to rewrite
	Free int64 // on the file system; negative if there is no telling, as in memory
}

// Usage reads no file.
func (db *DB) Usage() Usage {
	m := db.pebble.Metrics()
	usage := Usage{Used: int64(m.DiskSpaceUsage()), Debt: int64(m.Compact.EstimatedDebt), Free: -1}
	if db.disk != nil {
		if disk, err := db.disk.GetDiskUsage(db.health.dir); err == nil {
			usage.Free = int64(disk.AvailBytes)
		}
	}
	return usage
}
