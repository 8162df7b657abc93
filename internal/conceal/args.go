package conceal

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/text"
)

const (
	// runners take a package, a module or an image as their first word that is not a subcommand.
	runners     = "npx bunx pnpx pnpm yarn npm uvx uv pipx docker podman deno dnx go"
	subcommands = "run exec dlx x tool start serve server stdio mcp cmd /c"
	// A runner's bareFlags take no value. Its valuedFlags, plainFlags and those named like a secret take one.
	bareFlags   = "-y --yes -q --quiet -i -it --rm --init -A --"
	valuedFlags = "-p --publish --name -u --user -l --label --env-file --entrypoint --add-host --cap-add --cap-drop --memory --cpus " +
		"--registry --index --index-url --extra-index-url --spec --project --extra"
	// plainFlags take values that are not secret, provided that they read as words.
	plainFlags = "-m --from --with --package --python --directory --port --host --transport --log-level --server --profile " +
		"--toolsets --tools --browser --mode --access-mode --region --local-timezone --network --pull --platform -v --volume --mount -w --workdir"
)

// commandLine is a server's command, read from left to right.
type commandLine struct {
	*Concealer
	server       *config.Server
	flag         string // the word before this one, if it is a flag with no value yet
	wantsPackage bool
}

// Command conceals a server's command if it is a whole command line, arguments and all.
func (c *Concealer) Command(s *config.Server, spelling string) string {
	line := commandLine{Concealer: c, server: s}
	harmless := func(word string) bool {
		return !strings.ContainsAny(word, " \t=") || line.isPath(word) && !strings.Contains(word, " -")
	}
	return c.unless(harmless, spelling, Variable{"COMMAND", s.Label, "the command"})
}

// Args conceals a server's arguments, but for flags, subcommands, package names and paths.
func (c *Concealer) Args(s *config.Server) []string {
	line := commandLine{Concealer: c, server: s, wantsPackage: isRunner(s.Command.Spelling())}
	args := make([]string, len(s.Args))
	for i, arg := range s.Args {
		args[i] = line.next(arg.Spelling(), i+1)
	}
	return args
}

func isRunner(program string) bool {
	return among(strings.TrimSuffix(filepath.Base(program), filepath.Ext(program)), runners)
}

func (l *commandLine) next(arg string, position int) string {
	flag := l.flag
	l.flag = ""
	v := Variable{fmt.Sprint("ARG_", position), l.server.Label, fmt.Sprint("argument ", position)}
	if flag != "" {
		v.Holds += ", after " + flag
	}
	if len(flag) > len("-x") {
		v.Name = flag
	}
	name, value, joined := strings.Cut(arg, "=")
	header, content, isHeader := strings.Cut(arg, ":")
	switch {
	case isFlag(arg) && (!namesSecret(flag) || strings.HasPrefix(arg, "--")):
		l.flag = arg
		return arg
	case joined && (isFlag(name) || among(flag, "-e --env") && isWords(name, "_")):
		v.Name, v.Holds = name, fmt.Sprintf("what follows %s= in argument %d", name, position)
		return name + "=" + l.unless(func(s string) bool { return l.isPlainValue(name, s) }, value, v)
	case isHeader && among(flag, "-H --header") && isWords(header, "-"):
		gap := content[:len(content)-len(strings.TrimLeft(content, " "))]
		if own, _ := strings.CutPrefix(strings.TrimSuffix(content[len(gap):], "}"), "$${"); l.server.Env[own].IsSet() {
			return arg // the program expands it from its own environment
		}
		return header + ":" + gap + l.Header(l.server.Label, header, content)
	case among(flag, "-e --env") && l.server.Env[arg].IsSet():
		return arg
	case !namesSecret(flag) && (among(arg, subcommands) || isRunner(arg) && isWords(arg, ".")):
		l.wantsPackage = l.wantsPackage || isRunner(arg)
		return arg
	case l.takesPackage(flag, arg):
		return arg
	}
	return l.unless(func(s string) bool { return l.isPlainValue(flag, s) }, arg, v)
}

// takesPackage reports whether arg is what a runner runs.
func (l *commandLine) takesPackage(flag, arg string) bool {
	if !l.wantsPackage || among(flag, valuedFlags) || among(flag, plainFlags) || among(flag, "-e --env") || namesSecret(flag) {
		return false
	}
	l.wantsPackage = false
	if flag != "" && !among(flag, bareFlags) {
		return false // it may be the package or the flag's value, so no later word is sure to be the package either
	}
	name, _, _ := strings.Cut(arg, "@sha256:")
	hasUser := strings.Contains(name, ":") && strings.LastIndex(name, "@") > strings.Index(name, ":")+1
	return isWords(name, "@/._-:=[]") && !hasUser && !strings.Contains(name, "://")
}

// isFlag leaves out a short flag with its value joined to it, such as -pSECRET.
func isFlag(arg string) bool {
	long, isLong := strings.CutPrefix(arg, "--")
	if isLong {
		return isWords(long, "-_.")
	}
	return strings.HasPrefix(arg, "-") && isWords(arg, "-") && (len(arg) <= len("-it") || among(arg, "-jar -stdio"))
}

// isPlainValue judges a word by itself and by the flag that it follows, if any.
func (l *commandLine) isPlainValue(flag, s string) bool {
	switch {
	case isBlank(s) || l.exists(s):
		return true
	case namesSecret(flag):
		return false
	case strings.Contains(s, "://"):
		return isPlainURL(s)
	}
	return l.isPath(s) || isSwitch(s) || among(flag, plainFlags) && isWords(s, "@/._-:,=")
}

// isPath reports whether s is a file that exists, or is spelled as only a path is.
func (l *commandLine) isPath(s string) bool {
	if len(s) > 2 && s[1] == ':' { // a drive
		s = s[2:]
	}
	rooted := strings.IndexAny(strings.TrimLeft(s, ".~"+mask), `/\`) == 0
	script := among(filepath.Ext(s), ".js .mjs .cjs .ts .py .jar .dll .json .yaml .yml .toml .db .sqlite")
	return l.exists(s) || (rooted || script) && isWords(s, `/\._-~@ `) && len(text.Words(s)) > 0
}

func (l *commandLine) exists(path string) bool {
	if dir, _ := l.server.Cwd.Resolve(); dir != "" && !filepath.IsAbs(path) {
		path = dir + string(filepath.Separator) + path // Join would clean "SECRET/.." into a folder that exists
	}
	_, err := os.Stat(path)
	return err == nil
}
