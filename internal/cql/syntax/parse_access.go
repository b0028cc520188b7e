package syntax

import (
	"slices"
	"strings"
)

// roleStatement parses the rest of CREATE, ALTER or DROP, from ROLE or USER on.
func (p *parser) roleStatement(start int, verb string) Statement {
	name, options := (*parser).roleName, (*parser).roleOptions
	user := p.choice("role", "user") == "user"
	if user {
		name, options = (*parser).userName, (*parser).userOptions
	}
	switch verb {
	case "create":
		s := &CreateRole{IfNotExists: p.ifNotExists(), Name: name(p), RoleOptions: options(p)}
		if s.Span = p.since(start); user {
			s.Login = new(true)
		}
		return s
	case "alter":
		s := &AlterRole{IfExists: p.ifExists(), Name: name(p), RoleOptions: options(p)}
		s.Span = p.since(start)
		return s
	}
	s := &DropRole{IfExists: p.ifExists(), Name: name(p)}
	s.Span = p.since(start)
	return s
}

func (p *parser) roleName() Ident {
	if p.tok.isConstant(StringLiteral) {
		p.next()
		return Ident{p.prev.Span, p.prev.text}
	}
	return p.objectName("role")
}

// userName keeps the case of a bare word, as Cassandra does for users alone.
func (p *parser) userName() Ident {
	switch {
	case p.tok.isConstant(StringLiteral):
		return p.roleName()
	case p.tok.kind != plainWord:
		p.failWith("a user name", "Put it in single quotes, or use ROLE in place of USER.")
	}
	p.next()
	return Ident{p.prev.Span, p.written(p.prev)}
}

func (p *parser) userOptions() (o RoleOptions) {
	if p.accept("with") {
		p.password(&o)
	}
	if p.accept("superuser") || p.accept("nosuperuser") {
		o.Superuser = new(p.prev.is("superuser"))
	}
	return o
}

// password parses [HASHED] PASSWORD, the given symbols, and a string.
func (p *parser) password(o *RoleOptions, between ...string) {
	p.secret = true
	into := &o.Password
	if p.accept("hashed") {
		into = &o.HashedPassword
	}
	p.expect("password")
	p.once(*into != nil)
	p.expect(between...)
	*into = p.literalOf(StringLiteral, "a password in single quotes")
	if o.Password != nil && o.HashedPassword != nil {
		p.refuse(*into, "Keep one of them.", "Options 'password' and 'hashed password' are mutually exclusive")
	}
}

// once refuses the option just taken if it was given before.
func (p *parser) once(given bool) {
	if given {
		p.refuse(p.prev, "Keep one of them.", "Multiple definition for property '%s'", strings.ToUpper(p.prev.text))
	}
}

func (p *parser) roleOptions() (o RoleOptions) {
	for more := p.accept("with"); more; more = p.accept("and") {
		switch {
		case p.tok.isAny("password", "hashed"):
			p.password(&o, "=")
		case p.accept("login"):
			p.flag(&o.Login)
		case p.accept("superuser"):
			p.flag(&o.Superuser)
		case p.accept("options"):
			p.once(o.Custom != nil)
			p.expect("=")
			o.Custom = p.propertyMap()
		case p.acceptPair("access", "from"):
			o.CIDRs = p.places("cidrs")
		case p.acceptPhrase("access", "to"):
			o.DataCenters = p.places("datacenters")
		default:
			p.failChoice("password", "hashed", "login", "superuser")
		}
	}
	return o
}

func (p *parser) flag(into **bool) {
	p.once(*into != nil)
	p.expect("=")
	*into = new(p.literalOf(BooleanLiteral, "true or false").Text == "true")
}

// places parses ALL kind, or kind {'name', ...}.
func (p *parser) places(kind string) []*Literal {
	if p.acceptPhrase("all", kind) {
		return []*Literal{}
	}
	p.expect(kind, "{")
	names := p.separated(",", func(p *parser) *Literal { return p.literalOf(StringLiteral, "a name in single quotes") })
	p.closeList("}")
	return names
}

// grant parses the rest of GRANT or REVOKE.
func (p *parser) grant(start int) Statement {
	revoke, preposition := p.prev.is("revoke"), "to"
	if revoke {
		preposition = "from"
	}
	if p.tok.isAny("insert", "update", "delete", "truncate") {
		p.failWith("a permission", "MODIFY covers INSERT, UPDATE, DELETE and TRUNCATE.")
	}
	// A role may be named all, or unmask.
	if !p.atPermissions() || p.tok.isName() && p.peekIs(preposition) {
		role := p.roleName()
		if p.tok.isAny("on", ",") {
			p.refuse(role, "The permissions on a table are SELECT, MODIFY, ALTER, DROP and AUTHORIZE.", "%s is not a permission", role.Name)
		}
		p.expect(preposition)
		grantee := p.roleName()
		return &GrantRole{p.since(start), revoke, role, grantee}
	}
	s := &Grant{Revoke: revoke, Permissions: p.permissions()}
	asked := p.since(start)
	p.expect("on")
	s.On = p.resource()
	p.expect(preposition)
	s.Grantee, s.Span = p.roleName(), p.since(start)
	if s.Permissions &= s.On.Kind.Applicable(); s.Permissions == 0 {
		p.refuse(asked, "It takes "+s.On.Kind.Applicable().String()+".",
			"Resource type %s does not support any of the requested permissions", s.On.Kind)
	}
	return s
}

func (p *parser) atPermissions() bool { return p.tok.is("all") || p.tok.isAny(permissionWords...) }

func (p *parser) permissions() (set Permissions) {
	if p.accept("all") {
		p.accept("permissions")
		return AllPermissions
	}
	for more := true; more; more = p.accept(",") {
		set |= 1 << slices.Index(permissionWords, p.choice(permissionWords...))
		p.accept("permission")
	}
	return set
}

func (p *parser) resource() Resource {
	next := p.peek(1)
	// Most of these words may also be the name of a table.
	named := next.isName() || next.isConstant(StringLiteral)
	switch {
	case p.acceptPair("all", "keyspaces"):
		return Resource{Kind: AllKeyspaces}
	case p.acceptPair("all", "roles"):
		return Resource{Kind: AllRoles}
	case p.acceptPair("all", "mbeans"):
		return Resource{Kind: AllMBeans}
	case p.acceptPair("all", "tables"):
		p.expect("in", "keyspace")
		return p.wholeKeyspace(AllTables)
	case p.acceptPair("all", "functions"):
		if !p.acceptPhrase("in", "keyspace") {
			return Resource{Kind: AllFunctions}
		}
		return p.wholeKeyspace(KeyspaceFunctions)
	case p.accept("keyspace"):
		return p.wholeKeyspace(OneKeyspace)
	case named && p.accept("role"):
		return Resource{OneRole, QualifiedName{Name: p.roleName().Name}}
	case named && (p.accept("mbean") || p.accept("mbeans")):
		return Resource{OneMBean, QualifiedName{Name: p.literalOf(StringLiteral, "the MBean's name in single quotes").Text}}
	case named && p.accept("function"):
		name := p.functionName()
		p.expect("(")
		p.listUntil(")", (*parser).typeName)
		return Resource{OneFunction, name}
	}
	p.accept("table")
	return Resource{OneTable, p.tableName()}
}

func (p *parser) wholeKeyspace(kind ResourceKind) Resource {
	return Resource{kind, QualifiedName{Keyspace: p.objectName("keyspace").Name}}
}

// listStatement parses the rest of LIST.
func (p *parser) listStatement(start int) Statement {
	switch {
	case p.accept("users"):
		return &ListRoles{Span: p.since(start), Users: true}
	case p.accept("roles"):
		s := &ListRoles{Of: p.listedRole(), NoRecursive: p.accept("norecursive")}
		s.Span = p.since(start)
		return s
	case !p.atPermissions():
		p.failWith("ROLES, USERS or a permission", habits["show"])
	}
	s := &ListPermissions{Permissions: p.permissions()}
	if p.accept("on") {
		s.On = p.resource()
	}
	s.Of, s.NoRecursive, s.Span = p.listedRole(), p.accept("norecursive"), p.since(start)
	return s
}

func (p *parser) listedRole() *Ident {
	if !p.accept("of") {
		return nil
	}
	return new(p.roleName())
}
