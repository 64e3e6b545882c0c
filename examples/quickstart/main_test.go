package main

import (
	"os"
	"path/filepath"
	"testing"
)

const want = `chat, with the profile nvidia-80gb:
  main pod 1 fits on a100-1
  main pod 2 fits on h100-1
  main pod 3 fits on a100-1

embed is refused:
  spec.template.spec.containers[0].resources.limits[nvidia.com/gpu]: Invalid value: "4": ` +
	`is above the maximum: profile nvidia-small allows 1 to 2

code, with the profile amd-mi300x:
  main pod 1 cannot be placed:
    5 nodes
    1 matches nodeSelector amd.com/gpu.device-id=74a1
    0 of those have room for 4 amd.com/gpu (mi300x-1)

`

func TestOutput(t *testing.T) {
	out, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	stdout := os.Stdout
	os.Stdout = out
	main()
	os.Stdout = stdout

	if got, err := os.ReadFile(out.Name()); err != nil || string(got) != want {
		t.Errorf("error %v, output:\n%s\nwant:\n%s", err, got, want)
	}
}
