package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hwfit/hwfit/cmd/hwfit/internal/cli"
	"github.com/hwfit/hwfit/validate"
)

// A choice is a flag with a fixed set of values.
type choice[T ~string] struct {
	value   T
	allowed []T
}

func (c *choice[T]) String() string { return string(c.value) }

func (c *choice[T]) Type() string { return strings.Join(c.words(), "|") }

func (c *choice[T]) Set(value string) error {
	if !slices.Contains(c.allowed, T(value)) {
		return errors.New("must be one of " + strings.Join(c.words(), ", "))
	}
	c.value = T(value)
	return nil
}

func (c *choice[T]) words() (words []string) {
	for _, value := range c.allowed {
		words = append(words, string(value))
	}
	return words
}

func (c *choice[T]) register(cmd *cobra.Command, name, shorthand, usage string) {
	cmd.Flags().VarP(c, name, shorthand, usage)
	// It fails only for a flag that is missing or registered twice.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.words(), cobra.ShellCompDirectiveNoFileComp))
}

// counts is a flag of NODE=N, whose repeats add up.
type counts map[string]int

func (c counts) String() string { return "" }

func (c counts) Type() string { return "NODE=N" }

func (c counts) Set(value string) error {
	for pair := range strings.SplitSeq(value, ",") {
		node, number, _ := strings.Cut(pair, "=")
		n, err := strconv.ParseUint(number, 10, 31)
		if node == "" || err != nil {
			return errors.New("must be the name of a node and how many more like it, such as gpu-1=2")
		}
		c[node] += int(n)
	}
	return nil
}

// A subcommand has the flags that several share, which win over the config file.
type subcommand struct {
	*cobra.Command
	config   string
	live     cli.Live
	whatIf   validate.Change
	flags    cli.Config
	format   choice[cli.Format]
	platform choice[validate.Platform]
}

// newSubcommand makes cmd fill in r and then call do. The first format is the default.
func newSubcommand(cmd *cobra.Command, r *cli.Run, do func(args []string) error, formats ...cli.Format) *subcommand {
	s := &subcommand{Command: cmd, format: choice[cli.Format]{formats[0], formats}}
	s.format.register(cmd, "output", "o", "the form of the output")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		cmd.Annotations = map[string]string{started: ""}
		if err := s.settle(r); err != nil {
			return err
		}
		return do(args)
	}
	return s
}

// started marks a command whose arguments were sound, so that its error needs no pointer to the help.
const started = "started"

func (s *subcommand) withCluster() *subcommand {
	s.Flags().StringVar(&s.config, "config", "",
		"read settings from this `FILE` (default .hwfit.yaml, if there is one)")
	s.Flags().StringArrayVar((*[]string)(&s.flags.Cluster), "cluster", nil,
		"a `PATH` with what kubectl get -o json|yaml prints, or nodes written by hand; repeatable")
	return s.withLive()
}

func (s *subcommand) withLive() *subcommand {
	flags := s.Flags()
	flags.BoolVar(&s.live.Enabled, "live", false, "read the cluster from its API server; hwfit only ever lists")
	flags.StringVar(&s.live.Kubeconfig, "kubeconfig", "", "with --live, the kubeconfig `FILE` (default: as kubectl)")
	flags.StringVar(&s.live.Context, "context", "", "with --live, the `NAME` of a context in the kubeconfig")
	flags.DurationVar(&s.live.RequestTimeout, "request-timeout", 30*time.Second,
		"with --live, how long one page may take; 0 is no limit")
	return s
}

func (s *subcommand) withWhatIf() *subcommand {
	s.whatIf.Add = map[string]int{}
	s.Flags().StringSliceVar(&s.whatIf.Drain, "drain", nil, "answer as if this `NODE` were drained; repeatable")
	s.Flags().Var(counts(s.whatIf.Add), "add", "answer as if there were N more nodes like NODE; repeatable")
	return s
}

func (s *subcommand) withProfiles() *subcommand {
	s.Flags().StringArrayVar((*[]string)(&s.flags.Profiles), "profiles", nil,
		"a `PATH` with hardware profiles and runtimes; repeatable")
	return s.withCluster()
}

func (s *subcommand) withWorkloads() *subcommand {
	s.Flags().StringVarP(&s.flags.Namespace, "namespace", "n", "", "the `NAMESPACE` of objects that name none")
	return s.withProfiles()
}

func (s *subcommand) withPlatform() *subcommand {
	s.platform.allowed = []validate.Platform{"kubernetes", "gke", "eks", "aks"}
	s.platform.register(s.Command, "platform", "", "the kind of cluster (default: recognised from the nodes)")
	return s
}

// settle gives r the settings of the config file, and over them the flags.
func (s *subcommand) settle(r *cli.Run) (err error) {
	r.Format, r.Live, r.WhatIf = s.format.value, s.live, s.whatIf
	for _, flag := range []string{"kubeconfig", "context", "request-timeout"} {
		if s.Flags().Changed(flag) && !s.live.Enabled {
			return fmt.Errorf("--%s needs --live, without which no cluster is asked", flag)
		}
	}
	if s.Flags().Lookup("config") == nil {
		return nil
	}
	if s.Flags().Changed("drain") && len(s.whatIf.Drain) == 0 {
		return errors.New("--drain is empty; it takes the name of a node")
	}
	r.Config, err = cli.LoadConfig(s.config)
	if err != nil {
		return err
	}
	if s.live.Enabled {
		r.Cluster = nil // the config file's dump would hide what is live
	}
	override(s, "cluster", &r.Cluster, s.flags.Cluster)
	override(s, "profiles", &r.Profiles, s.flags.Profiles)
	override(s, "namespace", &r.Namespace, s.flags.Namespace)
	override(s, "platform", &r.Platform, s.platform.value)
	if problems := validation.IsDNS1123Label(r.Namespace); r.Namespace != "" && len(problems) > 0 {
		return fmt.Errorf("%q cannot be a namespace: %s", r.Namespace, problems[0])
	}
	return nil
}

func override[T any](s *subcommand, flag string, setting *T, value T) {
	if s.Flags().Changed(flag) {
		*setting = value
	}
}

func needPaths(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("%s needs a PATH: a file, a folder, or - for standard input", cmd.Name())
	}
	return nil
}
