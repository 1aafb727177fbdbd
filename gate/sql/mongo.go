package sql

import (
	"strings"
)

// readMongo finds the calls of MongoDB's methods in JavaScript.
func readMongo(script string) []Statement {
	flat := lexJavaScript(script)
	ts, ok := nest(flat)
	if first := flat.at(0); !ok || first.kind == word && strings.HasPrefix(first.value, "$") && !flat.at(1).is("= .") || first.is("…") {
		return []Statement{{Effect: Unknown, Text: script}}
	}
	return mongoCalls(script, ts)
}

// lexJavaScript splits src into tokens. Unlike SQL's, its words keep their case.
func lexJavaScript(src string) (ts tokens) {
	l := lexer{src: src}
	var templates []int // for each template literal that is open, how many braces its ${ has open
	for !l.done() {
		start, c := l.pos, src[l.pos]
		t := token{kind: symbol, value: src[start : start+1]}
		switch last := len(templates) - 1; {
		case c <= ' ':
			l.pos++
			continue
		case l.skipPrefix("//"):
			l.until("\r\n")
			continue
		case l.skipPrefix("/*"):
			l.through("*/")
			continue
		case l.skipPrefix(`"`), l.skipPrefix(`'`):
			t = token{kind: text, value: l.quoted(t.value, true)}
		case c == '`', c == '}' && last >= 0 && templates[last] == 0:
			if c == '}' {
				templates = templates[:last]
			}
			t = token{kind: text, value: l.templatePart()}
			if l.skipPrefix("${") {
				templates = append(templates, 0)
			}
		case c == '/' && (len(ts) == 0 || ts[len(ts)-1].is("( , : = [ ! & | ? { ; return")):
			l.pos++
			t = token{kind: name, value: l.quoted("/", true)} // a regular expression
		case l.skipPrefix("…"):
			t.value = "…"
		case isDigit(c):
			t = token{kind: number, value: l.while(isNamePart)}
		case isNamePart(c):
			t = token{kind: word, value: l.while(isNamePart)}
		default:
			if l.pos++; last >= 0 && c == '{' {
				templates[last]++
			} else if last >= 0 && c == '}' {
				templates[last]--
			}
		}
		t.start, t.end = start, l.pos
		ts = append(ts, t)
	}
	return ts
}

// templatePart reads the text of a template literal, up to its next ${ or past its end.
func (l *lexer) templatePart() string {
	l.pos++
	start := l.pos
	for !l.done() && !strings.HasPrefix(l.rest(), "${") {
		if l.skipPrefix("`") {
			return l.src[start : l.pos-1]
		}
		l.skipPrefix(`\`)
		l.pos = min(l.pos+1, len(l.src))
	}
	return l.src[start:l.pos]
}

func mongoCalls(src string, ts tokens) (found []Statement) {
	chain := 0 // where the expression at hand, such as db.orders.drop(), starts
	for i, t := range ts {
		if t.kind == word && !ts.at(i-1).is(".") {
			chain = i
		}
		if t.kind != group {
			continue
		}
		method := ts.at(i - 1)
		if method.is("]") && ts.at(i-2).kind == text { // db.orders["drop"]()
			method = ts[i-2]
		}
		s := Statement{Effect: mongoEffect(method.value, t.inner), Text: src[ts[chain].start:t.end]}
		switch s.Effect {
		case Include:
			s.File = t.inner[0].value
		case Access, Connect: // the arguments may have a password
			s.Text = src[ts[chain].start:t.start] + "(…)"
		}
		if s.Effect != "" {
			found = append(found, s)
		}
		found = append(found, mongoCalls(src, t.inner)...)
	}
	return found
}

func mongoEffect(method string, arguments tokens) Effect {
	switch method {
	case "drop", "dropDatabase", "dropCollection", "dropIndex", "dropIndexes", "dropSearchIndex":
		return Drop
	case "deleteMany", "remove":
		return mongoReach(arguments).effect(true)
	case "updateMany":
		return mongoReach(arguments).effect(false)
	case "update":
		if arguments.hasKey("multi") {
			return mongoReach(arguments).effect(false)
		}
		return Edit
	case "deleteOne", "updateOne", "replaceOne", "findOneAndDelete", "findOneAndUpdate", "findOneAndReplace", "findAndModify":
		return Edit
	case "bulkWrite":
		if arguments.hasKey("deleteMany") {
			return DeleteMany
		}
		return when(arguments.hasKey("updateMany"), UpdateMany)
	case "aggregate":
		return when(arguments.hasKey("$out"), Drop) // it replaces a collection
	case "renameCollection":
		return when(arguments.has("true"), Drop)
	case "createUser", "updateUser", "dropUser", "removeUser", "dropAllUsers", "dropAllUsersFromDatabase", "changeUserPassword",
		"createRole", "updateRole", "dropRole", "dropAllRoles", "grantRolesToUser", "revokeRolesFromUser",
		"grantRolesToRole", "revokeRolesFromRole", "grantPrivilegesToRole", "revokePrivilegesFromRole":
		return Access
	case "shutdownServer", "stepDown", "reconfig":
		return Admin
	case "runCommand", "adminCommand":
		return mongoCommandEffect(arguments.skip("{").at(0).value)
	case "connect", "Mongo", "getSiblingDB", "getDB":
		return Connect
	case "load":
		if len(arguments) == 1 && arguments[0].kind == text {
			return Include
		}
		return Unknown
	case "eval", "execSync", "spawnSync", "runProgram":
		return Unknown
	}
	return ""
}

// mongoCommandEffect is that of a database command. Most have the name of the method that sends them.
func mongoCommandEffect(command string) Effect {
	switch command {
	case "delete":
		return DeleteMany
	case "update":
		return UpdateMany
	case "shutdown", "replSetStepDown", "replSetReconfig", "removeShard":
		return Admin
	case "runCommand", "adminCommand":
		return ""
	}
	return mongoEffect(command, nil)
}

// mongoReach reads the filter that a method's arguments begin with.
func mongoReach(arguments tokens) reach {
	if len(arguments) == 0 || arguments[0].is("{") && arguments.at(1).is("}") {
		return allRows
	}
	field, value := arguments.at(1), arguments.at(3)
	if arguments[0].is("{") && isKey(field.value, "") && arguments.at(2).is(":") && (value.kind == text || value.kind == number || value.is("ObjectId UUID")) {
		return namedRows
	}
	return manyRows
}

// hasKey reports whether an object among ts has a key.
func (ts tokens) hasKey(key string) bool {
	for i, t := range ts {
		if t.value == key && ts.at(i+1).is(":") {
			return true
		}
	}
	return false
}
