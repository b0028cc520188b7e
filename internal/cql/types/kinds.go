package types

// MillisPerDay is the length of every day in CQL.
const MillisPerDay = 24 * 60 * 60 * 1000

// IsText reports whether t is text or ascii.
func (t *Type) IsText() bool { return t.Kind == KindText || t.Kind == KindASCII }

// IsWhole reports whether t's values are whole numbers.
func (t *Type) IsWhole() bool {
	switch t.Kind {
	case KindTinyint, KindSmallint, KindInt, KindBigint, KindCounter, KindVarint:
		return true
	}
	return false
}

// IsFloat reports whether t is float or double.
func (t *Type) IsFloat() bool { return t.Kind == KindFloat || t.Kind == KindDouble }

// IsNumber reports whether t's values are numbers.
func (t *Type) IsNumber() bool { return t.IsWhole() || t.IsFloat() || t.Kind == KindDecimal }

// Millis reads a timestamp, date or timeuuid as milliseconds since 1970, and an
// integer of fixed width as it is.
func (t *Type) Millis(v []byte) int64 {
	switch t.Kind {
	case KindDate:
		return int64(AsDays(v)) * MillisPerDay
	case KindTimeUUID:
		return TimeUUIDMillis(v)
	}
	return AsInt(v)
}
