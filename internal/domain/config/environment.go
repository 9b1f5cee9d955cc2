package config

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/doorstep-bot/doorstep/internal/domain/policy"
)

// applyEnvironment reads DOORSTEP_<TABLE>_<KEY>. Variables that name no table
// are someone else's and are left alone.
func (c *Config) applyEnvironment(environment []string) error {
	for _, entry := range environment {
		variable, value, _ := strings.Cut(entry, "=")
		name, ours := strings.CutPrefix(variable, "DOORSTEP_")
		tableName, key, _ := strings.Cut(strings.ToLower(name), "_")
		table := fieldNamed(reflect.ValueOf(c).Elem(), tableName)
		if !ours || table.Kind() != reflect.Struct {
			continue
		}
		if err := c.set(table, tableName, key, value); err != nil {
			return fmt.Errorf("%s: %s.%s: %w", variable, tableName, key, err)
		}
	}
	return nil
}

// notAKey is the tag of a field that no setting fills.
const notAKey = "-"

func fieldNamed(table reflect.Value, key string) reflect.Value {
	for field, value := range table.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("toml"), ","); name == key && name != notAKey {
			return value
		}
	}
	return reflect.Value{}
}

func (c *Config) set(table reflect.Value, tableName, key, value string) error {
	wordsKey, tag, _ := strings.Cut(key, "_")
	if field := fieldNamed(table, wordsKey); field.IsValid() && field.Type() == reflect.TypeFor[policy.Words]() && tag != "" {
		if field.IsNil() {
			field.Set(reflect.ValueOf(policy.Words{}))
		}
		field.SetMapIndex(reflect.ValueOf(strings.ReplaceAll(tag, "_", "-")), reflect.ValueOf(value))
		return nil
	}
	field := fieldNamed(table, key)
	switch {
	case !field.IsValid():
		return errors.New("unknown key")
	case field.Kind() == reflect.Map, field.Kind() == reflect.Slice && strings.HasPrefix(value, "["):
		return c.decode(fmt.Appendf(nil, "%s.%s = %s", tableName, key, value))
	case field.Kind() != reflect.Slice:
		return setScalar(field, value)
	}
	field.SetZero()
	for item := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' }) {
		element := reflect.New(field.Type().Elem()).Elem()
		if err := setScalar(element, strings.TrimSpace(item)); err != nil {
			return err
		}
		field.Set(reflect.Append(field, element))
	}
	return nil
}

func setScalar(field reflect.Value, value string) error {
	if parser, ok := reflect.TypeAssert[encoding.TextUnmarshaler](field.Addr()); ok {
		return parser.UnmarshalText([]byte(value))
	}
	switch field.Kind() {
	case reflect.String:
		field.SetString(value)
		return nil
	case reflect.Bool:
		parsed, err := strconv.ParseBool(value)
		field.SetBool(parsed)
		return err
	case reflect.Int, reflect.Int64:
		parsed, err := strconv.ParseInt(value, 10, 64)
		field.SetInt(parsed)
		return err
	case reflect.Float64:
		parsed, err := strconv.ParseFloat(value, 64)
		field.SetFloat(parsed)
		return err
	default:
		return errors.New("must be written as a TOML list")
	}
}
