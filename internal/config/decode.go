package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"aggsvc/internal/suggest"
)

// decoder fills a Job from settings, and gathers every fault.
type decoder struct {
	job    *Job
	folder string
	lines  []string
	env    environment
	errs   []*Error
}

// scope is where in the file the decoder is.
type scope struct {
	path     string  // from the top
	places   *Places // of the nearest section that records them
	relative string  // from that section
}

func (s scope) child(name string) scope {
	return scope{strings.TrimPrefix(s.path+"."+name, "."), s.places, strings.TrimPrefix(s.relative+"."+name, ".")}
}

func (s scope) String() string { return cmp.Or(s.path, "the job") }

func (d *decoder) fail(at Place, format string, args ...any) {
	d.errs = append(d.errs, &Error{Place: at, Err: fmt.Errorf(format, args...)})
}

// placeOf returns where a key was written. A mapping that only variables make
// is placed at the first of them.
func placeOf(value any) Place {
	if mapping, ok := value.(tree); ok && mapping[self] == nil {
		return placeOf(mapping[slices.Min(slices.Collect(maps.Keys(mapping)))])
	}
	return settingOf(value).Key
}

// names lists a mapping's keys in file order.
func names(mapping tree) []string {
	list := slices.DeleteFunc(slices.Collect(maps.Keys(mapping)), func(name string) bool { return name == self })
	slices.SortFunc(list, func(a, b string) int {
		return cmp.Or(cmp.Compare(settingOf(mapping[a]).Order, settingOf(mapping[b]).Order), cmp.Compare(a, b))
	})
	return list
}

// decode stores the value that a key was given.
func (d *decoder) decode(k key, value any, in scope) {
	at := placeOf(value)
	mapping, isMapping := value.(tree)
	given := settingOf(value)
	blank := !isMapping && !given.IsList && len(given.Items) == 0
	if in.places != nil && (!blank || k.set != nil) {
		in.places.keys[in.relative] = at
	}
	switch {
	case k.keys != nil && (isMapping || blank && k.set == nil):
		d.section(k, mapping, at, in)
	case k.entry != nil && (isMapping || blank):
		d.entries(k, mapping, at, in)
	case k.set == nil:
		d.fail(at, "%s takes keys of its own, each on an indented line without a dash; for example %q", in, k.firstKey()+": ...")
	case blank:
		d.fail(at, "%s has no value; give one (%s), or remove the key", in, k.label)
	case k.list != noList && (isMapping || k.list == itemList && !given.IsList):
		d.fail(at, `%s takes a list; put each item on its own line, after "- "`, in)
	case k.list == noList && (isMapping || given.IsList):
		d.fail(at, "%s takes one value (%s); if that starts with [ or {, or holds \": \", put it in quotes", in, k.label)
	case len(given.Items) == 0:
		d.fail(at, "%s is an empty list; add an item, or remove the key", in)
	default:
		for _, item := range given.Items {
			d.item(k, item, in)
		}
	}
}

func (k key) firstKey() string {
	if k.entry != nil {
		return "name"
	}
	return k.keys[0].name
}

// section decodes fixed keys. A nil mapping is a section that was left out, or left empty.
func (d *decoder) section(k key, mapping tree, at Place, in scope) {
	faults := len(d.errs)
	if k.places != nil {
		*k.places = Places{Place: at, keys: map[string]Place{}}
		in.places, in.relative = k.places, ""
	}
	if mapping != nil && k.given != nil {
		k.given()
	}
	misspelt := d.unknownKeys(k, mapping, in)
	for _, child := range k.keys {
		switch value, ok := mapping[child.name]; {
		case ok:
			d.decode(child, value, in.child(child.name))
		case child.required && (mapping != nil || k.required) && !misspelt[child.name]:
			d.fail(at, "%s has no %q; add it: %s", in, child.name, firstSentence(child.doc))
		case child.keys != nil:
			d.section(child, nil, at, in.child(child.name))
		case child.fallback != "":
			d.item(child, atom{Value: child.fallback, Place: Place{File: d.job.File}}, in.child(child.name))
		}
	}
	if k.finish != nil && len(d.errs) == faults {
		k.finish()
	}
}

func firstSentence(doc string) string {
	sentence, _, _ := strings.Cut(strings.TrimSuffix(doc, "."), ". ")
	return strings.ToLower(sentence[:1]) + sentence[1:]
}

// unknownKeys reports each key that a section lacks, and returns those they were taken to mean.
func (d *decoder) unknownKeys(k key, mapping tree, in scope) map[string]bool {
	known, meant := k.keyNames(), map[string]bool{}
	for _, name := range names(mapping) {
		if slices.Contains(known, name) {
			continue
		}
		at := placeOf(mapping[name])
		meant[suggest.Nearest(abridge(name), known)] = true
		before := settingOf(mapping[name]).AfterComma
		word, _, colon := strings.Cut(name, ":")
		// The first two cases do not quote the name, which may be part of a password.
		switch {
		case colon && slices.Contains(known, word):
			d.fail(at, "%q needs a space after its colon", word)
		case slices.Contains(known, before):
			d.fail(at, "in {...} a comma ends a value, so this is read as a key; put the value of %s in quotes, "+
				"or a list in [...]", in.child(before))
		case oddSpace.MatchString(name):
			d.fail(at, oddSpaceMessage)
		default:
			d.fail(at, "unknown key %s in %s%s", quote(word), in, d.whereItBelongs(word, known))
		}
	}
	return meant
}

// abridge bounds the cost of finding the nearest name.
func abridge(name string) string { return name[:min(len(name), 100)] }

// whereItBelongs names the nearest key, and the section that has this very one.
func (d *decoder) whereItBelongs(name string, known []string) string {
	var homes []string
	if len(d.errs) < maxErrors {
		description().walk("", func(path string, k key) {
			if (k.name == name || path == name) && name != anyName {
				homes = append(homes, path)
			}
		})
	}
	hint := suggest.Hint(abridge(name), known)
	if len(homes) > 0 {
		hint += fmt.Sprintf(" If you meant %s, move it there or check its indentation", strings.Join(homes, " or "))
	}
	return hint
}

// entries decodes names of the user's choice, in file order.
func (d *decoder) entries(k key, mapping tree, at Place, in scope) {
	all := names(mapping)
	if len(all) == 0 && k.required {
		d.fail(at, "%s is empty; add at least one, indented under it", in)
	}
	inFile := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return placeOf(mapping[name]).Line == 0 })
	for _, name := range all {
		entry, place := k.entry(name), placeOf(mapping[name])
		switch {
		case entry.keys != nil && place.Line == 0:
			d.fail(place, "the job file has no %s to override%s", in.child(name), suggest.Hint(name, inFile))
		case oddSpace.MatchString(name):
			d.fail(place, oddSpaceMessage)
		default:
			d.decode(entry, mapping[name], in.child(name))
		}
	}
}

// item stores a key's one value, or one item of its list.
func (d *decoder) item(k key, item atom, in scope) {
	text := Text{Value: item.Value, Place: item.Place, written: item.Value, style: item.Style}
	lines := d.lines
	text.fileLines = func() []string { return lines }
	if inFile := item.Place.Line > 0; inFile {
		if offset, err := d.env.expand(&text); err != nil {
			d.fail(text.atWritten(offset), "%s: %w", in, err)
			return
		}
	}
	var placed *Error
	if err := store(k, item, text); errors.As(err, &placed) {
		d.errs = append(d.errs, placed)
	} else if err != nil {
		d.fail(item.Place, "%s: %w", in, err)
	}
}

func store(k key, item atom, text Text) error {
	switch {
	case item.Nested:
		return errors.New(`an item is plain text, such as "- amount BIGINT" for a column; if it must hold ": ", put it in quotes`)
	case strings.Trim(text.Value, ", \t\r\n") == "":
		return errors.New("the value is empty; give one, or remove it")
	case item.Brackets && k.list == itemList && strings.Count(text.Value, "(") > strings.Count(text.Value, ")"):
		return errors.New(`in [...] a comma ends an item, even inside parentheses; put each on its own line, after "- "`)
	case k.list != commaList:
		return k.set(text)
	}
	for part := range strings.SplitSeq(text.Value, ",") {
		if strings.TrimSpace(part) == "" {
			continue
		}
		if err := k.set(Text{Value: part}); err != nil {
			return err
		}
	}
	return nil
}
