package syntax

import (
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
)

type tokenKind uint8

const (
	endToken      tokenKind = iota
	illegalToken            // text says what is wrong with it
	symbolToken             // punctuation or an operator
	constantToken           // text and literal are those of a Literal
	reservedWord            // never a name

	// The kinds from here on are names.
	plainWord
	quotedName
	keyword         // a keyword that may name anything
	nativeTypeWord  // may not name a user type
	specialFormWord // may name neither a function nor, KEY apart, a user type
)

type token struct {
	diag.Span
	kind    tokenKind
	literal LiteralKind
	// text is a word in lower case, a symbol, or what stood between quotes.
	text string
}

// is reports whether t is the given symbol or unquoted word.
func (t *token) is(text string) bool {
	return t.text == text && t.kind != quotedName && t.kind != constantToken
}

func (t *token) isAny(texts ...string) bool { return slices.ContainsFunc(texts, t.is) }

func (t *token) isName() bool { return t.kind >= plainWord }

func (t *token) isWord() bool { return t.kind >= reservedWord && t.kind != quotedName }

func (t *token) isConstant(kind LiteralKind) bool {
	return t.kind == constantToken && t.literal == kind
}

// isColumn also admits the empty name, which old compact tables have.
func (t *token) isColumn() bool { return t.isName() || t.kind == illegalToken && t.text == emptyName }

func (t *token) isTypeName() bool {
	return t.isName() && t.kind <= keyword || t.is("key")
}

func (t *token) isFunctionName() bool {
	return t.isName() && t.kind != specialFormWord || t.is("token") || t.is("count")
}

// longestKeyword is the length of COLUMNFAMILIES.
const longestKeyword = 14

// keywords holds, without its span, the token of each word that Cassandra's
// lexer knows. The words of the model language are not among them.
var keywords = func() map[string]token {
	all := map[string]token{
		"columnfamily": {kind: reservedWord, text: "table"},
		"true":         {kind: constantToken, literal: BooleanLiteral, text: "true"},
		"false":        {kind: constantToken, literal: BooleanLiteral, text: "false"},
		"nan":          {kind: constantToken, literal: FloatLiteral, text: "NaN"},
		"infinity":     {kind: constantToken, literal: FloatLiteral, text: "Infinity"},
	}
	for kind, words := range map[tokenKind]string{
		reservedWord: `add allow alter and apply asc authorize batch begin by create delete desc describe
			drop entries execute from full grant if in index insert into is keyspace limit materialized
			modify norecursive not null of on or order primary rename revoke schema select set table to
			token truncate unlogged update use using view where with`,
		keyword: `access aggregate aggregates all ann as called cidrs cluster clustering columnfamilies
			compact contains custom datacenters default exists filtering finalfunc frozen function
			functions group hashed identity initcond input internals keys keyspaces language like list
			login map masked mbean mbeans nologin nosuperuser only options partition password per
			permission permissions replace returns role roles select_masked sfunc static storage stype
			superuser tables trigger tuple type types unmask unset user users values vector`,
		nativeTypeWord: `ascii bigint blob boolean counter date decimal double duration float inet int
			smallint text time timestamp timeuuid tinyint uuid varchar varint`,
		specialFormWord: `cast count distinct json key maxwritetime ttl writetime`,
	} {
		for word := range strings.FieldsSeq(words) {
			all[word] = token{kind: kind, text: word}
		}
	}
	return all
}()
