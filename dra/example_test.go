package dra_test

import (
	"fmt"
	"log"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hwfit/hwfit/dra"
)

func ExampleCompile() {
	large, err := dra.Compile(`device.capacity['gpu.nvidia.com'].memory.compareTo(quantity('40Gi')) >= 0`)
	if err != nil {
		log.Fatal(err)
	}
	gpu := &resourcev1.Device{
		Name:     "gpu-0",
		Capacity: map[resourcev1.QualifiedName]resourcev1.DeviceCapacity{"memory": {Value: resource.MustParse("80Gi")}},
	}
	fmt.Println(large.Matches("gpu.nvidia.com", gpu))
	fmt.Println(large.Matches("gpu.amd.com", gpu))

	_, err = dra.Compile(`device.name == 'gpu-0'`)
	fmt.Println(err)
	// Output:
	// true <nil>
	// false no such key: memory
	// does not compile: 1:7: undefined field 'name'
}
