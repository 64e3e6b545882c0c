// Package hwfit compares placement with Kubernetes' allocator on the inputs of that allocator's own test table.
//
// The table is in an internal package, so this is a module of its own, with a path under the one that holds it. It is
// all tests and is never published. Kubernetes does not support this use, and any release may break it.
package hwfit
