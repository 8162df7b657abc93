// Command bench measures Tamis beside a reverse proxy that checks nothing, and
// beside any other gateway that is running. It verifies every reply, stays on
// loopback, and needs Linux's /proc. docs/performance.md describes the method.
//
// It starts itself again in the roles that a measurement needs. A peer is set up
// against the first two:
//
//	bench upstream [ADDRESS]  an MCP server of 1,000 tools, at /mcp
//	bench model [ADDRESS]     an instant Chat Completions model, at /v1
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"syscall"
	"time"
)

type options struct {
	tamis    string
	rounds   int
	duration time.Duration
	wide     bool
	only     *regexp.Regexp
	peers    []*subject
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) > 0 {
		if role, ok := roles()[args[0]]; ok {
			return role(args[1:])
		}
	}
	opts := parseFlags(args)
	if opts.rounds < 1 || opts.duration <= 0 {
		return errors.New("-rounds and -duration must be positive")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	l, err := openLab(ctx, opts)
	if err != nil {
		return err
	}
	defer l.close()
	return l.report(os.Stdout)
}

func parseFlags(args []string) options {
	opts := options{only: regexp.MustCompile("")}
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.StringVar(&opts.tamis, "tamis", "./tamis", "the `binary` to measure")
	flags.IntVar(&opts.rounds, "rounds", 5, "how often to take each figure; the median is reported")
	flags.DurationVar(&opts.duration, "duration", time.Second, "the length of one measurement")
	flags.BoolVar(&opts.wide, "wide", false, "also time the other doors, upstreams, inputs and commands")
	flags.Func("only", "take only the rows whose names match this `pattern`", func(s string) (err error) {
		opts.only, err = regexp.Compile(s)
		return err
	})
	flags.Func("peer", "a running gateway, as `name=N,pid=P,mcp=URL[,responses=URL,server_url=S,key=K]`; repeatable", func(s string) error {
		peer, err := parsePeer(s)
		opts.peers = append(opts.peers, peer)
		return err
	})
	_ = flags.Parse(args) // it exits on an error
	return opts
}
