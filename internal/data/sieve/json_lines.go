package sieve

import (
	"errors"
	"fmt"
	"strings"
)

var errNotAnObject = errors.New("not one whole JSON object; it may be cut off")

func (f *filtering) jsonLayout(sample []byte) (layout, error) {
	if !hasExtension(f.file.Name, ".jsonl", ".ndjson") && startsJSONDocument(sample) {
		return layout{}, errors.New("it is JSON, but not with one object on each line")
	}
	return layout{recordLength: oneLine, judge: f.jsonJudge()}, nil
}

func (f *filtering) jsonJudge() recordJudge {
	field := f.field()
	missing := reject(fmt.Errorf("no text in the field %q; --field names another", field))
	return func(record []byte) ([]byte, verdict) {
		line := trim(record)
		if len(line) == 0 {
			return record, verdict{fate: passed}
		}
		v, isObject := f.judgeObject(line, field, missing)
		switch {
		case !isObject:
			return record, reject(errNotAnObject)
		case v.fate == passed:
			return record, missing
		}
		return record, v
	}
}

// startsJSONDocument is true if no line is an object, but for one that is indented or unfinished.
func startsJSONDocument(sample []byte) bool {
	for length := lineLength(sample, false); length > 0; length = lineLength(sample, false) {
		if sample[0] == '{' && scanObject(sample[:length], func(member) {}) {
			return false
		}
		if line := trim(sample[:length]); string(line) == "{" {
			return true
		}
		sample = sample[length:]
	}
	return false
}

// judgeObject judges every value at a path such as metadata.url, since readers differ on
// which of two they take. A name may have dots of its own. With no such value, the fate is passed.
func (f *filtering) judgeObject(object []byte, path string, notText verdict) (v verdict, isObject bool) {
	isObject = scanObject(object, func(m member) {
		name, _ := unquoteJSON(m.name)
		value := object[m.from:m.to]
		switch {
		case string(name) == path:
			v = v.or(f.judgeJSONValue(value, notText))
		case len(name) == len(path) && strings.EqualFold(string(name), path): // Go's decoder takes it for the field
			address, _ := unquoteJSON(value)
			v = v.or(f.judgeOtherReading(string(address)))
		case len(name) < len(path) && path[len(name)] == '.' && path[:len(name)] == string(name):
			inner, _ := f.judgeObject(value, path[len(name)+1:], notText)
			v = v.or(inner)
		}
	})
	return v, isObject
}

func (f *filtering) judgeJSONValue(value []byte, notText verdict) verdict {
	address, isString := unquoteJSON(value)
	if !isString {
		return notText
	}
	return f.judgeField(string(address))
}
