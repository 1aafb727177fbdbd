package sql

import (
	"slices"
	"strconv"
	"strings"
)

// readRedis reads one command to a line, with arguments quoted as redis-cli takes them.
func readRedis(script string) (found []Statement) {
	for line := range strings.Lines(script) {
		found = append(found, RedisCommand(redisWords(line))...)
	}
	return found
}

func redisWords(line string) (words []string) {
	l := lexer{src: strings.TrimSpace(line)}
	for !l.done() {
		if l.skipPrefix(`"`) || l.skipPrefix(`'`) {
			words = append(words, l.quoted(l.src[l.pos-1:l.pos], true))
		} else {
			words = append(words, l.until(" \t"))
		}
		l.while(func(c byte) bool { return c == ' ' || c == '\t' })
	}
	return words
}

// RedisCommand reads one command of Redis that is already split into words.
func RedisCommand(words []string) []Statement {
	if len(words) > 1 {
		if _, err := strconv.Atoi(words[0]); err == nil { // how many times to repeat it
			words = words[1:]
		}
	}
	if len(words) == 0 {
		return nil
	}
	if strings.EqualFold(words[0], "EVAL") && len(words) > 1 {
		return RedisLua(words[1])
	}
	effect := redisEffect(words)
	if effect == "" {
		return nil
	}
	if effect == Access || effect == Admin { // what follows may be a password
		words = words[:min(len(words), 3)]
	}
	return []Statement{{Effect: effect, Text: strings.Join(words, " ")}}
}

func redisEffect(words []string) Effect {
	verb, subcommand := strings.ToUpper(words[0]), ""
	if len(words) > 1 {
		subcommand = strings.ToUpper(words[1])
	}
	switch verb {
	case "FLUSHALL", "FLUSHDB":
		return DeleteAll
	case "DEL", "UNLINK":
		if len(words) == 1 || slices.ContainsFunc(words[1:], standsForMany) { // with no key, xargs supplies them
			return DeleteMany
		}
		return Edit
	case "FT.DROPINDEX", "FT.DROP", "GRAPH.DELETE":
		return Drop
	case "SHUTDOWN", "REPLICAOF", "SLAVEOF", "FAILOVER", "SWAPDB":
		return Admin
	case "ACL":
		return when(among(subcommand, "SETUSER DELUSER LOAD"), Access)
	case "FUNCTION":
		return when(among(subcommand, "FLUSH DELETE"), Drop)
	case "CONFIG", "DEBUG", "CLUSTER", "MODULE", "SENTINEL":
		return when(among(subcommand, "SET REWRITE SEGFAULT PANIC OOM SLEEP RELOAD RESTART CRASH-AND-RECOVER RESET FORGET FAILOVER FLUSHSLOTS DELSLOTS LOAD UNLOAD REMOVE"), Admin)
	}
	return when(standsForMany(verb) && !strings.HasPrefix(verb, "*"), Unknown)
}

// standsForMany reports whether a word is a pattern, or what another program prints.
func standsForMany(word string) bool {
	return strings.ContainsAny(word, "*`…") || strings.Contains(word, "$(") || strings.HasPrefix(word, "$") || word == "{}"
}

// RedisLua reads a Lua script for the commands that it gives to redis.call. It cannot tell how often each
// runs, so a DEL counts as many if the script also lists keys.
func RedisLua(script string) (found []Statement) {
	var verbs []string
	l := lexer{syntax: syntax{stringQuotes: `'"`, backslashQuotes: `'"`}, src: script}
	for !l.done() {
		ts := l.next(nil).tokens
		for i, t := range ts {
			if !t.is("CALL PCALL") || !ts.at(i-2).is("REDIS SERVER") {
				continue
			}
			if ts.at(i+2).kind != text {
				return []Statement{{Effect: Unknown, Text: script}}
			}
			verbs = append(verbs, strings.ToUpper(ts[i+2].value))
		}
	}
	for _, verb := range verbs {
		effect := redisEffect([]string{verb, "key"})
		if effect == Edit && (slices.Contains(verbs, "KEYS") || slices.Contains(verbs, "SCAN")) {
			effect = DeleteMany
		}
		if effect != "" {
			found = append(found, Statement{Effect: effect, Text: script})
		}
	}
	return found
}
