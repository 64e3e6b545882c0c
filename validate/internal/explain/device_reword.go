package explain

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

// A rewording is another expression in the place of a device selector, and what it changes.
type rewording struct{ sentence, expression string }

// then returns the rewording with one more change.
func (w rewording) then(sentence, expression string) rewording {
	switch {
	case expression == w.expression:
		return w
	case w.sentence != "":
		sentence = w.sentence + ", and " + sentence
	}
	return rewording{sentence, expression}
}

// reword returns what may have been meant by a selector that matches no device, or else fails on one.
// Those that change less come first.
func (v vocabulary) reword(expression string, fails bool) []rewording {
	mended := v.withVersions(v.withNames(rewording{expression: expression}))
	all := append([]rewording{mended}, v.withValues(mended)...)
	if fails {
		all = append(all, v.withGuards(mended))
	}
	return slices.DeleteFunc(slices.Compact(all), func(w rewording) bool { return w.expression == expression })
}

// withNames respells, all at once, the names that an expression reads and no device has.
func (v vocabulary) withNames(w rewording) rewording {
	var names []string
	expression := w.expression
	for _, r := range readingsOf(expression) {
		if v.entry(r) != nil {
			continue
		}
		meant, ok := v.near(r)
		if !ok {
			meant, ok = v.attributeWithOneOf(valuesIn(expression))
		}
		if ok {
			domain, name, _ := strings.Cut(meant.name, "/")
			access := "['" + domain + "']." + name
			expression = podspec.ReplaceName(expression, r.name, meant.name)
			expression = strings.ReplaceAll(expression, r.field()+access, meant.field()+access)
			names = append(names, meant.String())
		}
	}
	return w.then("read "+strings.Join(names, " and ")+", as the driver names it", expression)
}

// attributeWithOneOf finds an attribute by what it is compared with, as productName for 'H100'.
func (v vocabulary) attributeWithOneOf(values []string) (reading, bool) {
	for _, name := range v.Attributes.Names() {
		r := reading{name: name}
		has := func(value string) bool {
			return slices.Contains(v.entry(r).Values, value) || len(v.synonyms(value, r)) > 0
		}
		if slices.ContainsFunc(values, has) {
			return r, true
		}
	}
	return reading{}, false
}

// comparisonOf matches an operator between an attribute and a string.
func comparisonOf(r reading) *regexp.Regexp {
	return regexp.MustCompile(`\.` + regexp.QuoteMeta(r.localName()) + `\s*([=!<>]=|[<>])\s*['"]([0-9][\w.+-]*)['"]`)
}

// withVersions compares with a version where an expression compares one with a string.
func (v vocabulary) withVersions(w rewording) rewording {
	expression := w.expression
	for _, r := range readingsOf(expression) {
		if e := v.entry(r); e == nil || !e.IsVersion {
			continue
		}
		for _, match := range comparisonOf(r).FindAllStringSubmatch(expression, -1) {
			call := "." + r.localName() + ".compareTo(semver('" + inThreeParts(match[2]) + "')) " + match[1] + " 0"
			expression = strings.Replace(expression, match[0], call, 1)
		}
	}
	return w.then("compare with a version", expression)
}

var shortVersion = regexp.MustCompile(`^\d+(\.\d+)?$`)

func inThreeParts(version string) string {
	return version + strings.Repeat(".0", max(2-strings.Count(version, "."), 0))
}

// valuesIn returns the strings of an expression that are no part of a name which it reads.
func valuesIn(expression string) []string {
	readings := readingsOf(expression)
	return slices.DeleteFunc(podspec.Literals(expression), func(literal string) bool {
		return slices.ContainsFunc(readings, func(r reading) bool {
			return strings.HasPrefix(r.name, literal+"/") || r.localName() == literal
		})
	})
}

// withValues each replace one string of an expression by a value of the devices that means the same.
func (v vocabulary) withValues(w rewording) (rewordings []rewording) {
	const most = 3
	drivers, readings := v.DriverNames(), readingsOf(w.expression)
	for _, literal := range valuesIn(w.expression) {
		var meant []string
		if strings.Contains(w.expression, "device.driver") && !slices.Contains(drivers, literal) {
			meant = appendNew(meant, nearName(literal, drivers))
		}
		for _, r := range readings {
			meant = appendNew(meant, v.synonyms(literal, r)...)
		}
		for _, value := range meant[:min(len(meant), most)] {
			expression := podspec.ReplaceLiteral(w.expression, literal, value)
			rewordings = append(rewordings, w.then("use the value that the devices have", expression))
		}
	}
	return rewordings
}

// synonyms returns the values of an entry that say what a string was meant to.
func (v vocabulary) synonyms(literal string, r reading) []string {
	e := v.entry(r)
	if e == nil || slices.Contains(e.Values, literal) {
		return nil
	}
	values := slices.Clone(e.Values)
	if r.isCapacity { // a driver reports less memory than the data sheet
		return slices.DeleteFunc(values, func(value string) bool { return !isNominal(literal, value) })
	}
	if near := spelling.Respell(literal, values); near != "" {
		return []string{near}
	}
	if version := inThreeParts(literal); e.IsVersion && shortVersion.MatchString(literal) {
		return []string{version}
	}
	models := v.catalog.Lookup(literal)
	return slices.DeleteFunc(values, func(value string) bool {
		own := v.catalog.Lookup(value)
		return len(own) != 1 || !slices.ContainsFunc(models, func(m accel.Model) bool { return m.ID == own[0].ID })
	})
}

// withGuards has an expression pass over the devices that lack something which others have.
func (v vocabulary) withGuards(w rewording) rewording {
	var uneven []reading
	expression := w.expression
	for _, r := range readingsOf(expression) {
		if e := v.entry(r); e != nil && e.Devices < v.Devices {
			uneven = append(uneven, r)
			expression = podspec.Guard(expression, r.field(), r.name)
		}
	}
	names := strings.Join(text.Each(uneven, reading.localName), " or ")
	return w.then("pass over the devices that lack "+names, expression)
}

// isNominal reports whether a size is what the data sheet says of a device that reports another.
func isNominal(written, reported string) bool {
	nominal, isSize := podspec.Mebibytes(written)
	usable, _ := podspec.Mebibytes(reported)
	return isSize && usable <= nominal && nominal-usable <= nominal/14
}

// nearName also finds a domain whose words are in another order, or of which some are left out.
func nearName(name string, names []string) string {
	if near := spelling.Respell(name, names); near != "" {
		return near
	}
	words := func(s string) []string { return text.Distinct(strings.FieldsFunc(s, isSeparator)) }
	own := words(name)
	alike := slices.DeleteFunc(slices.Clone(names), func(other string) bool {
		theirs := words(other)
		isAbsent := func(word string) bool { return !slices.Contains(theirs, word) }
		return len(theirs) > len(own)+1 || slices.ContainsFunc(own, isAbsent)
	})
	if len(alike) == 0 || len(own) == 0 {
		return ""
	}
	return alike[0]
}

func isSeparator(r rune) bool { return r == '.' || r == '-' || r == '/' }
