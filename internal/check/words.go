package check

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/prose"
)

// wordSet holds words in the singular.
type wordSet map[string]bool

func vocabulary(list string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// What names are taken to mean.
var (
	// A column that ends in one of these has few values.
	categoryWords = vocabulary("status state type kind level severity priority color colour gender sex country continent " +
		"region category tier role flag language locale currency platform brand genre year active enabled deleted plan mode stage phase")
	// These describe a thing, and may be corrected or change.
	attributeWords = vocabulary("name email phone age price city address title model size rating score")
	measureWords   = vocabulary("score point rating price amount total age")
	periodWords    = vocabulary("minute hour day date week month quarter year period yyyymm yyyymmdd yyyymmddhh yearmonth ymd window epoch")
	bucketWords    = vocabulary("bucket shard partition prefix")
	timeWords      = vocabulary("time timestamp ts at")

	clockUnits = vocabulary("ms milli micro nano sec second") // after one of timeWords, or epoch

	// Rows that arrive as long as a system runs.
	streamWords = vocabulary("event log reading measurement metric telemetry tick click impression sample temperature " +
		"activity audit heartbeat observation position location ping pageview series timeseries")
	// Owners that gain rows at a machine's pace, or a crowd's.
	machineWords = vocabulary("sensor device station weatherstation host server node meter machine probe gateway metric " +
		"ticker symbol vehicle truck service app application source series")
	crowdWords = vocabulary("channel room chat chatroom conversation topic feed forum stream queue tenant")
	// Owners that gain rows at one person's pace, and those that end.
	personWords = vocabulary("user username author sender customer account member owner person patient player guest employee student email")
	briefWords  = vocabulary("order session cart trip ride shipment package request trace job run task match game ticket payment flight")

	// A column that ends in one of these tells a row from others like it.
	distinctWords = vocabulary("email username login handle nickname slug token isbn sku vin ssn phone url code key hash " +
		"number num no nr seq sequence version revision index position order rank offset line uuid guid")
	// An id with one of these is the same thing's id in another system.
	aliasWords = vocabulary("external legacy provider oauth sso facebook google github apple stripe")
	placeWords = vocabulary("room seat slot")
	// A column that ends in one of these, after the table's subject or one of
	// receiptWords, is a row's own reference.
	referenceWords = vocabulary("number num no nr code ref reference")
	receiptWords   = vocabulary("confirm confirmation")
	// Each of these belongs to one thing among very many.
	handleWords = vocabulary("email username login handle isbn sku vin")
	// These columns identify these things, whatever else a table holds.
	standardIDs = map[string]wordSet{"isbn": vocabulary("book"), "sku": vocabulary("product"), "vin": vocabulary("vehicle car")}
	// Things that may happen twice in a day.
	happeningWords = vocabulary("payment order purchase transaction transfer trade comment post message tweet review event click login")
	// Tables that mean to keep one row of many.
	latestWords = vocabulary("latest last current active default primary")
	// Things of which a collection gains ever more.
	growingWords = vocabulary("id follower following subscriber member friend like liked liker vote voter view viewer visit visitor " +
		"comment post message event log history reading order transaction purchase review click login notification")
	personalName = regexp.MustCompile(`(?i)(first|last|family|given|full)_?name$|surname$`)
)

var (
	camelHump = regexp.MustCompile(`([a-z])([A-Z])`)
	gluedID   = regexp.MustCompile(`^(.{3,})(ids?)$`)
	endsInID  = vocabulary("valid invalid paid unpaid prepaid grid hybrid uuid timeuuid guid liquid rapid solid void android")
)

// wordsOf splits a name into its words, in the singular: videoIds, video_ids and
// videoids all give video and id.
func wordsOf(name string) []string {
	var words []string
	for word := range strings.SplitSeq(strings.ToLower(camelHump.ReplaceAllString(name, "${1}_$2")), "_") {
		if m := gluedID.FindStringSubmatch(word); m != nil && !endsInID[singular(word)] {
			words = append(words, singular(m[1]), "id")
		} else {
			words = append(words, singular(word))
		}
	}
	return words
}

var abbreviations = map[string]string{"txn": "transaction", "tx": "transaction", "msg": "message", "ids": "id", "nos": "no"}

func singular(word string) string { return cmp.Or(abbreviations[word], prose.Singular(word)) }

// within reports whether any word of a name is in the set.
func (set wordSet) within(name string) bool {
	return slices.ContainsFunc(wordsOf(name), func(word string) bool { return set[word] })
}

// ends reports whether a name's last word is in the set.
func (set wordSet) ends(name string) bool { return set[lastWord(name)] }

// among reports whether a word of any column's name is in the set.
func (set wordSet) among(columns []*schema.Column) bool {
	return slices.ContainsFunc(columns, func(c *schema.Column) bool { return set.within(c.Name) })
}

func lastWord(name string) string {
	words := wordsOf(name)
	return words[len(words)-1]
}

// subject returns what a table's rows are: vehicle, for vehicles_by_color.
func subject(table string) string {
	rows, _, _ := strings.Cut(table, "_by_")
	return strings.Join(wordsOf(rows), "_")
}

// referent returns what a column holds the ids of, or "": user for user_id, and
// the table's own subject for id.
func referent(t *schema.Table, c *schema.Column) string {
	words := wordsOf(c.Name)
	switch {
	case words[len(words)-1] != "id":
		return ""
	case len(words) == 1:
		return subject(t.Name)
	}
	return strings.Join(words[:len(words)-1], "_")
}

// isOwnID reports whether a column is named as the id of its table's rows.
func isOwnID(t *schema.Table, c *schema.Column) bool {
	return c.Type.IsNative() && referent(t, c) == subject(t.Name)
}

func isID(c *schema.Column) bool {
	return lastWord(c.Name) == "id" || c.Type == types.UUID || c.Type == types.TimeUUID
}

func isInstant(c *schema.Column) bool {
	return c.Type == types.Timestamp || c.Type == types.TimeUUID || c.Type == types.Bigint && namesInstant(c.Name)
}

// namesInstant reports a name such as created_at, epoch_ms or ts_micros.
func namesInstant(name string) bool {
	words := wordsOf(name)
	if len(words) > 1 && clockUnits[words[len(words)-1]] {
		words = words[:len(words)-1]
	}
	last := words[len(words)-1]
	return timeWords[last] || last == "epoch"
}

func isPeriod(c *schema.Column) bool {
	return c.Type == types.Date || c.Type == types.Timestamp || periodWords.within(c.Name)
}

func isBucket(c *schema.Column) bool { return isPeriod(c) || bucketWords.within(c.Name) }

func hasFewValues(c *schema.Column) bool {
	return c.Type == types.Boolean || categoryWords.ends(c.Name) && c.Type.IsNative() && !isID(c)
}

// isDistinctive reports whether a column is of a kind that sets a row apart.
func isDistinctive(c *schema.Column) bool {
	return c.Type == types.TimeUUID || distinctWords.ends(c.Name) || aliasWords.within(c.Name) || strings.HasSuffix(c.Name, "user_name")
}
