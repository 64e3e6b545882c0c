package cluster

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/klog/v2"

	"github.com/hwfit/hwfit/validate"
)

var (
	scenarios = flag.Uint64("scenarios", 60, "the number of scenarios to draw")
	devices   = flag.Uint64("device-scenarios", 30, "the number of further scenarios, in which pods claim devices")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first scenario")
	atOnce    = flag.Int("at-once", 40, "the number of scenarios that run at the same time")
	binary    = flag.String("hwfit", "", "the absolute path of an hwfit binary to ask in place of the library")
	replays   = flag.String("replays", filepath.Join(os.TempDir(), "hwfit-replays"), "the folder for differences")
)

// How hwfit's answer compares with the cluster's.
const (
	bothRun    = "agreed that all runs"
	bothFail   = "agreed that something fails"
	unknown    = "unknown"
	falsePass  = "false pass"
	falseAlarm = "false alarm"
)

func TestVerdictsMatchCluster(t *testing.T) {
	klog.SetLogger(logr.Discard())
	ctx := t.Context()
	if deadline, ok := t.Deadline(); ok { // a test that times out runs no cleanup
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-5*time.Second))
		t.Cleanup(cancel)
	}
	c := startControlPlane(ctx, t)

	var (
		running sync.WaitGroup
		mu      sync.Mutex
		counts  = map[string]int{}
	)
	slots := make(chan struct{}, *atOnce)
	for i := uint64(0); i < *scenarios+*devices && ctx.Err() == nil; i++ {
		seed, withDevices := *firstSeed+i, i >= *scenarios
		if withDevices {
			seed -= *scenarios
		}
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			outcome := c.try(ctx, t, seed, draw(seed, withDevices))
			mu.Lock()
			defer mu.Unlock()
			counts[outcome]++
		})
	}
	running.Wait()

	for _, outcome := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%5d %s", counts[outcome], outcome)
	}
	if counts[unknown] > max(1, int(*scenarios+*devices)/50) {
		t.Errorf("%d scenarios are unknown, though the dumps hold all that decides", counts[unknown])
	}
}

// try plays one scenario, reports a difference, and returns how the two compared.
func (c *controlPlane) try(ctx context.Context, t *testing.T, seed uint64, drawn *scenario) (outcome string) {
	p := &play{scenario: drawn, sandbox: &sandbox{controlPlane: c, name: drawn.name}, refusals: map[string]error{}}
	outcome, report, err := p.run(ctx, seed, t.TempDir())
	if err := errors.Join(err, p.sandbox.clear(ctx)); err != nil {
		t.Errorf("%s (%s): %v", p.name, p.story, err)
		return "not played"
	}
	if outcome == bothRun || outcome == bothFail {
		return outcome
	}

	dir := filepath.Join(*replays, drawn.name)
	report = fmt.Sprintf("%s (%s): %s\n%s", p.name, p.story, outcome, report)
	if err := errors.Join(p.question.write(dir), os.WriteFile(dir+"/report.txt", []byte(report), 0o644)); err != nil {
		t.Error(err)
	}
	t.Logf("%s  hwfit check --cluster %s/cluster.json %[2]s/changes.yaml", report, dir)
	if outcome != unknown {
		t.Fail()
	}
	return outcome
}

// A play is a scenario on the control plane.
type play struct {
	*scenario
	sandbox  *sandbox
	question question
	result   validate.Result
	refusals map[string]error // by the id of the object
}

func (p *play) run(ctx context.Context, seed uint64, dir string) (outcome, report string, err error) {
	if err := p.applyStages(ctx, p.setup); err != nil {
		return "", "", err
	}
	if len(p.refusals) > 0 {
		return "", "", fmt.Errorf("the setup was refused: %v", p.refusals)
	}
	if err := p.ask(ctx, seed, dir); err != nil {
		return "", "", err
	}
	if err := p.applyStages(ctx, append(slices.Clone(p.changes), p.cronJobRuns())); err != nil {
		return "", "", err
	}
	outcome, report = p.compare()
	if outcome == falsePass || outcome == falseAlarm {
		err = p.sandbox.settle(ctx, longQuiet)
		outcome, report = p.compare()
	}
	return outcome, report, err
}

func (p *play) applyStages(ctx context.Context, stages [][]object) error {
	for _, stage := range stages {
		if len(stage) == 0 {
			continue
		}
		for _, obj := range stage {
			if err := p.sandbox.apply(ctx, obj); refused(err) {
				p.refusals[idOf(obj)] = err
			} else if err != nil {
				return fmt.Errorf("applying %s: %w", idOf(obj), err)
			}
		}
		if err := p.sandbox.settle(ctx, quiet); err != nil {
			return err
		}
	}
	return nil
}

// ask gives hwfit the changes in any order, since a verdict holds for all.
func (p *play) ask(ctx context.Context, seed uint64, dir string) (err error) {
	changes := slices.Concat(p.changes...)
	rand.New(rand.NewPCG(seed, 1)).Shuffle(len(changes), func(i, j int) {
		changes[i], changes[j] = changes[j], changes[i]
	})
	p.question, err = questionOf(p.sandbox.dump(!p.podsOnly), changes)
	if err != nil {
		return err
	}
	if *binary != "" {
		p.result, err = p.question.askCommand(ctx, *binary, dir)
	} else {
		p.result, err = p.question.askLibrary()
	}
	return err
}

func (p *play) cronJobRuns() (jobs []object) {
	for _, obj := range slices.Concat(p.changes...) {
		if cron, ok := obj.(*batchv1.CronJob); ok {
			jobs = append(jobs, triggered(cron))
		}
	}
	return jobs
}

// fate says what has become of an applied object.
func (p *play) fate(obj object) progress {
	if err := p.refusals[idOf(obj)]; err != nil {
		return progress{detail: fmt.Sprintf("refused: %.200v", err)}
	}
	if cron, ok := obj.(*batchv1.CronJob); ok {
		return p.fate(triggered(cron))
	}
	live := p.sandbox.get(kindOf(obj).Kind, obj.GetName())
	if live == nil {
		return progress{detail: "deleted"}
	}
	return p.sandbox.progressOf(live)
}

// compare holds hwfit's answer against the cluster, for each object and for the exit status.
func (p *play) compare() (outcome, report string) {
	var lines strings.Builder
	found := map[string]bool{}
	allRun := true
	for _, obj := range slices.Concat(p.changes...) {
		said, fate := answerOn(p.result, idOf(obj)), p.fate(obj)
		fmt.Fprintf(&lines, "  %s: hwfit: %s %v; runs: %t (%s)\n",
			idOf(obj), said.verdict, said.errors, fate.done, fate.detail)
		allRun = allRun && fate.done
		switch {
		case said.verdict == validate.Unknown && !said.alarms():
			found[unknown] = true
		case p.contested:
		case said.passes() && !fate.done:
			found[falsePass] = true
		case said.alarms() && fate.done && (makesPods(obj) || kindOf(obj).Kind == "Pod"):
			found[falseAlarm] = true
		}
	}

	exitsZero := p.result.Count(validate.Error) == 0
	switch {
	case found[falsePass], exitsZero && !allRun && !found[unknown]:
		outcome = falsePass
	case found[falseAlarm], !exitsZero && allRun:
		outcome = falseAlarm
	case found[unknown]:
		outcome = unknown
	case allRun:
		outcome = bothRun
	default:
		outcome = bothFail
	}
	return outcome, lines.String()
}
