package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

var (
	placeholder = regexp.MustCompile(`X(ID|APP|TEAM|NODE|REPLICAS|PRODUCT|CPU)X`)
	products    = []string{"NVIDIA-H100-80GB-HBM3", "NVIDIA-A100-SXM4-80GB", "NVIDIA-L40S", "NVIDIA-H200"}
)

// stamp writes n objects from a template, each with values of its own.
func stamp(w *bufio.Writer, template, separator string, n, nodes int) {
	texts, names := placeholder.Split(template, -1), placeholder.FindAllStringSubmatch(template, -1)
	for i := range n {
		app := i * 7919 % 5000
		values := map[string]string{
			"ID": fmt.Sprintf("%06d", i), "APP": strconv.Itoa(app), "TEAM": strconv.Itoa(app % 50),
			"NODE": fmt.Sprintf("%06d", (i*31+i/97)%max(nodes, 1)), "REPLICAS": strconv.Itoa(1 + i%3),
			"PRODUCT": products[i%len(products)], "CPU": strconv.Itoa(50*(1+app%19)) + "m",
		}
		for j, name := range names {
			_, _ = w.WriteString(texts[j])
			_, _ = w.WriteString(values[name[1]])
		}
		_, _ = w.WriteString(texts[len(names)])
		if i < n-1 {
			_, _ = w.WriteString(separator)
		}
	}
}

// generate writes a file. Errors stay in the writer until it is flushed.
func generate(tb testing.TB, name string, write func(*bufio.Writer)) string {
	tb.Helper()
	f, err := os.Create(filepath.Join(tb.TempDir(), name))
	if err != nil {
		tb.Fatal(err)
	}
	defer f.Close()
	w := bufio.NewWriter(f)
	write(w)
	if err := w.Flush(); err != nil {
		tb.Fatal(err)
	}
	return f.Name()
}

// deployments writes n GPU Deployments, each of which fits the nodes of a dump.
func deployments(tb testing.TB, n int) string {
	return generate(tb, "deployments.yaml", func(w *bufio.Writer) {
		stamp(w, readFile(tb, "testdata/bench/deployment.yaml"), "", n, 0)
	})
}

// deploymentFiles writes them to a folder, one in each file.
func deploymentFiles(tb testing.TB, n int) string {
	folder := tb.TempDir()
	for i, document := range strings.Split(readFile(tb, deployments(tb, n)), "---\n")[:n] {
		path := filepath.Join(folder, fmt.Sprintf("%06d.yaml", i))
		if err := os.WriteFile(path, []byte(document), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	return folder
}

// dump writes a cluster as kubectl get nodes,pods -A prints it, in "json" or "yaml".
func dump(tb testing.TB, format string, nodes, pods int) string {
	item := func(kind string) string {
		data, err := yaml.YAMLToJSON([]byte(readFile(tb, "testdata/bench/"+kind+".yaml")))
		var indented bytes.Buffer
		if err == nil && format == "json" {
			indented.WriteString("        ")
			err = json.Indent(&indented, data, "        ", "    ")
		} else if err == nil {
			data, err = yaml.JSONToYAML(data)
			indented.WriteString("- " + strings.ReplaceAll(strings.TrimSpace(string(data)), "\n", "\n  "))
		}
		if err != nil {
			tb.Fatal(err)
		}
		// A number in place of a placeholder needs the quotes that kubectl would give it.
		return regexp.MustCompile(`: (\d+XIDX)`).ReplaceAllString(indented.String(), `: "$1"`)
	}
	head, separator, tail := "apiVersion: v1\nitems:\n", "\n", "\nkind: List\nmetadata:\n  resourceVersion: \"\"\n"
	if format == "json" {
		head = "{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n"
		separator = ",\n"
		tail = "\n    ],\n    \"kind\": \"List\"\n}\n"
	}
	return generate(tb, "cluster."+format, func(w *bufio.Writer) {
		_, _ = w.WriteString(head)
		stamp(w, item("node"), separator, nodes, 0)
		if pods > 0 {
			_, _ = w.WriteString(separator)
			stamp(w, item("pod"), separator, pods, nodes)
		}
		_, _ = w.WriteString(tail)
	})
}

// TestBenchmarkInputs keeps the benchmarks honest, and is the test of a dump
// that is long enough to be streamed.
func TestBenchmarkInputs(t *testing.T) {
	for _, format := range []string{"json", "yaml"} {
		result := checkJSON(t, exitOK, "", "--each", "--cluster", dump(t, format, 20, 200), deployments(t, 30))
		wanted, placed := pods(result)
		loaded := result.Coverage.Nodes == 20 && result.Coverage.Pods == 200
		if wanted != 60 || placed != 60 || !loaded || len(result.Findings) > 0 {
			t.Errorf("%s: %d of %d pods placed; coverage %+v; findings %+v",
				format, placed, wanted, result.Coverage, result.Findings)
		}
	}
}
