package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// startsItself reports whether s runs tamis stdio on the file that is being read.
func (d *decoder) startsItself(s *Server) bool {
	file, err := d.pathFrom(s.Cwd.expanded, stdioConfig(commandLine(s)))
	if err != nil {
		return false
	}
	theirs, _ := os.Stat(file)
	ours, _ := os.Stat(d.config.Path)
	return file == absolute(d.config.Path) || os.SameFile(theirs, ours)
}

func commandLine(s *Server) []string {
	words := []string{s.Command.expanded}
	for _, arg := range s.Args {
		if strings.Contains(arg.expanded, " stdio") { // a whole line, for a shell
			words = append(words, strings.Fields(arg.expanded)...)
		} else {
			words = append(words, arg.expanded)
		}
	}
	return words
}

// stdioConfig returns the file that words give to tamis stdio, or "". The
// program may have been renamed, or come after a wrapper such as go run.
func stdioConfig(words []string) (file string) {
	program := slices.IndexFunc(words, func(word string) bool {
		return strings.TrimSuffix(filepath.Base(word), ".exe") == "tamis"
	})
	if program >= 0 {
		file, words = "tamis.yaml", words[program:]
	}
	if !slices.Contains(words, "stdio") || slices.Contains(words, "--") {
		return ""
	}
	for i, word := range words {
		if flag, value, joined := strings.Cut(word, "="); flag == "-c" || flag == "--config" {
			if file = value; !joined && i+1 < len(words) {
				file = words[i+1]
			}
		}
	}
	return strings.Trim(file, `"'`)
}
