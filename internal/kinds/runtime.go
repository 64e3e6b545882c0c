package kinds

var runtimeFields = paths("spec", "metadata.creationTimestamp")
