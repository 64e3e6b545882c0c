package main

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hwfit/hwfit/cmd/hwfit/internal/cli"
)

func newRoot(r *cli.Run) *cobra.Command {
	root := &cobra.Command{
		Use: "hwfit",
		Long: `hwfit says, before anything is deployed, where the pods of a workload can run,
or why they cannot and what to change. It reads files or, with --live, a cluster,
and changes neither.

A PATH is a file, a folder, or - for standard input.

Exit status: 0 if no error was found, 1 for an error in the objects, and 2 if
hwfit could not run.`,
		Example: `  kubectl get nodes,pods -A -o json > cluster.json
  hwfit check --cluster cluster.json deploy/
  hwfit apply --profiles profiles/ --profile h100 llm.yaml`,
		Version:       r.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(newCheck(r), newWhy(r), newCapacity(r), newApply(r))
	root.AddCommand(newNodes(r), newModels(r), newProfiles(r), newSnapshot(r), newSchema(r))
	return root
}

func newCheck(r *cli.Run) *cobra.Command {
	var options cli.CheckOptions
	cmd := newSubcommand(&cobra.Command{
		Use:   "check [flags] PATH...",
		Short: "Say whether the objects will run, and if not, what to change",
		Long: `Check validates the objects and places their pods on the cluster, together and
in order, as kubectl apply would. With no cluster it runs the rules that need none.`,
		Example: `  hwfit check --cluster cluster.json deploy/
  helm template ./chart | hwfit check --cluster cluster.json -n serving -
  hwfit check --cluster cluster.json --cluster pools.yaml --each -o sarif . > hwfit.sarif`,
		Args: needPaths,
	}, r, func(paths []string) error { return r.Check(paths, options) }, cli.Text, cli.JSON, cli.SARIF)
	cmd.withWorkloads().withPlatform().withWhatIf()
	cmd.Flags().BoolVar(&options.Each, "each", false, "place every object alone, rather than all together")
	cmd.Flags().BoolVarP(&options.Verbose, "verbose", "v", false, "also say where the pods go")
	return cmd.Command
}

func newWhy(r *cli.Run) *cobra.Command {
	var cmd *subcommand
	cmd = newSubcommand(&cobra.Command{
		Use:   "why (--cluster PATH | --live) [flags] [POD]...",
		Short: "Say why the cluster's pods do not run, and what to change",
		Long: `Why explains the pods that are Pending, that were never created or that a queue
holds, once for each workload. A POD may also name a workload, as in deployment/llm.`,
		Example: `  hwfit why --live
  hwfit why --cluster cluster.json -n default
  hwfit why --live --drain gpu-1 --add gpu-1=1`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}, r, func(names []string) error { return r.Why(cmd.flags.Namespace, names) }, cli.Text, cli.JSON)
	cmd.withWorkloads().withPlatform().withWhatIf()
	cmd.Flag("namespace").Usage = "explain only the pods of this `NAMESPACE`"
	cmd.Flags().BoolP("all-namespaces", "A", false, "explain the pods of all namespaces, as is the default")
	cmd.MarkFlagsMutuallyExclusive("namespace", "all-namespaces")
	return cmd.Command
}

func newCapacity(r *cli.Run) *cobra.Command {
	return newSubcommand(&cobra.Command{
		Use:   "capacity (--cluster PATH | --live) [flags] PATH...",
		Short: "Say how many pods of each workload fit, and what runs out first",
		Long: `Capacity counts the most pods of each workload that can run, its running ones
included, whatever count it asks for. Each workload is counted alone.`,
		Example: `  hwfit capacity --cluster cluster.json llm.yaml
  hwfit capacity --live --add gpu-1=2 llm.yaml`,
		Args: needPaths,
	}, r, r.Capacity, cli.Text, cli.JSON).withWorkloads().withPlatform().withWhatIf().Command
}

func newApply(r *cli.Run) *cobra.Command {
	var options cli.ApplyOptions
	cmd := newSubcommand(&cobra.Command{
		Use:   "apply --profiles PATH [flags] PATH...",
		Short: "Print the objects with their hardware profiles applied",
		Long: `Apply prints every object, each workload with the resources and node rules of
its profile. If any is refused it prints none, and says why on standard error.
It changes no file and no cluster.`,
		Example: `  hwfit apply --profiles profiles/ deploy/ | kubectl apply -f -
  hwfit apply --profiles profiles/ --profile h100 llm.yaml
  hwfit apply --remove llm.yaml`,
		Args: cobra.MatchAll(needPaths, func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("profile") && options.Profile == "" {
				return errors.New("--profile is empty; to take a profile back, use --remove")
			}
			return nil
		}),
	}, r, func(paths []string) error { return r.Apply(paths, options) }, cli.YAML, cli.JSON).withWorkloads()
	cmd.Flags().StringVar(&options.Profile, "profile", "",
		"apply this `[NAMESPACE/]NAME` to every workload (default: the one that each names)")
	cmd.Flags().BoolVar(&options.Remove, "remove", false, "take back what a profile injected")
	cmd.MarkFlagsMutuallyExclusive("profile", "remove")
	return cmd.Command
}

func newNodes(r *cli.Run) *cobra.Command {
	return newSubcommand(&cobra.Command{
		Use:     "nodes (--cluster PATH | --live) [flags]",
		Short:   "Show the accelerators of a cluster, used and free",
		Example: `  kubectl get nodes,pods -A -o json | hwfit nodes --cluster -`,
		Args:    cobra.NoArgs,
	}, r, func([]string) error { return r.Nodes() }, cli.Text, cli.JSON).withCluster().withWhatIf().Command
}

func newModels(r *cli.Run) *cobra.Command {
	return newSubcommand(&cobra.Command{
		Use:   "models [flags] [NAME]",
		Short: "List the accelerators that hwfit knows",
		Example: `  hwfit models
  hwfit models A100 80GB`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}, r, func(words []string) error { return r.Models(strings.Join(words, " ")) }, cli.Text, cli.JSON).Command
}

func newProfiles(r *cli.Run) *cobra.Command {
	table := func(cmd *cobra.Command, describe bool) *cobra.Command {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
		list := func(names []string) error { return r.ListProfiles(describe, names) }
		return newSubcommand(cmd, r, list, cli.Text, cli.JSON).withProfiles().withPlatform().Command
	}
	cmd := table(&cobra.Command{
		Use:   "profiles --profiles PATH [flags]",
		Short: "List hardware profiles, and how many pods of each fit",
		Long: `Profiles lists the hardware profiles. With a cluster it says how many pods of each
fit now. It exits with 1 if a profile is invalid, or no node can satisfy it.`,
		Example: `  hwfit profiles --profiles profiles/ --cluster cluster.json`,
		Args:    cobra.NoArgs,
	}, false)
	cmd.AddCommand(
		table(&cobra.Command{
			Use: "list --profiles PATH [flags]", Short: "List the profiles, as with no subcommand",
			Example: `  hwfit profiles list --profiles profiles/ -o json`, Args: cobra.NoArgs,
		}, false),
		table(&cobra.Command{
			Use: "describe --profiles PATH [flags] [NAME]...", Short: "Describe profiles in full",
			Example: `  hwfit profiles describe --profiles profiles/ h100`,
		}, true),
		newSubcommand(&cobra.Command{
			Use:   "drift --profiles PATH [flags] PATH...",
			Short: "Say which workloads carry an outdated or deleted profile",
			Long: `Drift says what deploying each workload again would change. It exits with 1 if any
carries a profile that is outdated, disabled or deleted.`,
			Example: `  kubectl get deployments -A -o json | hwfit profiles drift --profiles profiles/ -`,
			Args:    needPaths,
		}, r, r.Drift, cli.Text, cli.JSON).withWorkloads().Command,
	)
	return cmd
}

func newSnapshot(r *cli.Run) *cobra.Command {
	var stable bool
	cmd := newSubcommand(&cobra.Command{
		Use:   "snapshot [flags] (PATH... | --live)",
		Short: "Cut a cluster dump down to what hwfit reads",
		Long: `Snapshot prints the cluster as plain Kubernetes objects with only the fields that
hwfit reads. It holds no secret, environment value or command, and gives the same
findings as the dump.`,
		Example: `  kubectl get nodes,pods -A -o json | hwfit snapshot -o json - > cluster.json
  hwfit snapshot --stable cluster.json > cluster.yaml`,
		Args: func(cmd *cobra.Command, paths []string) error {
			switch live, _ := cmd.Flags().GetBool("live"); {
			case !live:
				return needPaths(cmd, paths)
			case len(paths) > 0:
				return errors.New("snapshot takes PATHs or --live, not both")
			}
			return nil
		},
	}, r, func(paths []string) error { return r.Snapshot(paths, stable) }, cli.YAML, cli.JSON).withLive()
	cmd.Flags().BoolVar(&stable, "stable", false,
		"keep only nodes, policies and DaemonSet pods, which is stable enough to commit")
	return cmd.Command
}

func newSchema(r *cli.Run) *cobra.Command {
	return &cobra.Command{
		Use:       "schema config|profile",
		Short:     "Print the JSON Schema of the config file or of a profile",
		Example:   `  hwfit schema config > hwfit.schema.json`,
		ValidArgs: []string{"config", "profile"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(_ *cobra.Command, args []string) error {
			_, err := io.WriteString(r.Stdout, cli.Schema(args[0]))
			return err
		},
	}
}
