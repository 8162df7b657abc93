package config

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/tamis-mcp/tamis/internal/config/syntax"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// escape stands for a literal "${".
const escape = "$${"

var (
	placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\$\{|\$\{[^}]*\}?`) })
	variable    = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\$\{(?:env:)?([A-Za-z_]\w*)(:-[^{}]*)?\}$`)
	})
	// bareVariable is a whole value such as "Bearer $TOKEN", which nobody means literally.
	bareVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\w+ )?\$[A-Z_][A-Z0-9_]+$`) })
)

// verbatim returns text in which variables are not expanded. A placeholder
// there would match nothing, and so restrict nothing.
func (d *decoder) verbatim(s string, at policy.Position) string {
	if !strings.Contains(s, "${") {
		return s
	}
	if strings.Contains(strings.ReplaceAll(s, escape, ""), "${") {
		d.fail(at, "variables are expanded only in connection settings and paths; write the value itself, or $${ for a literal ${")
	}
	return strings.ReplaceAll(s, escape, "${")
}

// expand returns n's text with its variables replaced.
func (d *decoder) expand(n *syntax.Node) Value {
	v := Value{written: n.Text}
	if d.respell != nil {
		v.written = d.respell(n)
	}
	if !strings.Contains(v.written, "${") {
		return Literal(v.written)
	}
	var missing []error
	v.expanded = placeholder().ReplaceAllStringFunc(v.written, func(written string) string {
		if written == escape {
			return "${"
		}
		match := variable().FindStringSubmatch(written)
		if match == nil {
			d.fail(n.At, "%s holds a malformed variable; write ${NAME} or ${NAME:-default}, or $${ for a literal ${", n.Name())
			return ""
		}
		name, fallback := match[1], match[2]
		value, isSet := d.getenv(name)
		if !isSet && fallback == "" {
			missing = append(missing, errorAt(n.At, "%s needs the environment variable %s, which is not set", n.Name(), name))
		}
		return cmp.Or(value, strings.TrimPrefix(fallback, ":-"))
	})
	if len(missing) > 0 {
		d.unresolved(&v, errors.Join(missing...))
	}
	return v
}

// unresolved makes v fail for whoever uses it.
func (d *decoder) unresolved(v *Value, err error) {
	v.expanded, v.err = "", err
	d.config.unresolved = append(d.config.unresolved, err)
}

// A refiner checks a setting after expansion, and returns the text to use. Its
// error must not quote the text.
type refiner func(string) (string, error)

func asIs(s string) (string, error) { return s, nil }

// value is a setting that may name variables. What is wrong with the file fails
// the load; what is wrong with the environment fails the use.
func (d *decoder) value(into *Value, refine refiner) form {
	return d.scalar(func(n *syntax.Node) {
		if *into = d.expand(n); into.err != nil {
			return
		}
		refined, err := refine(into.expanded)
		switch {
		case err == nil:
			into.expanded = refined
		case into.expanded == into.written:
			d.fail(n.At, "%s: %v", n.Name(), err)
		default:
			d.unresolved(into, errorAt(n.At, "%s, with its variables expanded: %v", n.Name(), err))
		}
	})
}

// resolved is a setting that Config holds as plain text. If it cannot be
// resolved, use is not called and [Config.CheckVariables] says why.
func (d *decoder) resolved(use func(string), refine refiner) form {
	return fresh(func(v *Value) form { return d.value(v, refine) }, func(_ *syntax.Node, v *Value) {
		if v.err == nil {
			use(v.expanded)
		}
	})
}

func notEmpty(s string) (string, error) {
	if strings.TrimSpace(s) == "" {
		return "", errors.New("it is empty; give it a value")
	}
	return s, nil
}

// path is the refiner that starts a path at the file's folder.
func (d *decoder) path(s string) (string, error) { return d.pathFrom(d.dir, s) }

func (d *decoder) workspacePath(s string) (string, error) { return d.pathFrom(d.workspace, s) }

func (d *decoder) pathFrom(dir, s string) (string, error) {
	if rest, ok := strings.CutPrefix(s, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		if d.home() == "" {
			return "", errors.New("~ needs the environment variable HOME, which is not set")
		}
		return filepath.Join(d.home(), rest), nil
	}
	if s == "" || filepath.IsAbs(s) {
		return notEmpty(s)
	}
	return filepath.Join(dir, s), nil
}

func (d *decoder) home() string {
	home, _ := d.getenv("HOME")
	profile, _ := d.getenv("USERPROFILE")
	return cmp.Or(home, profile)
}
