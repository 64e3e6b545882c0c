// Package manifest reads Kubernetes objects from files as people have them, and
// tells the line and column of any field.
//
// It accepts what kubectl accepts: YAML and JSON, several documents to a file,
// lists, anchors and merge keys, CRLF, a byte-order mark and UTF-16. Unlike
// kubectl it refuses a key that is written twice with different values. No
// document is dropped: each one that is not empty comes back as an object, as an
// error or as skipped. No error quotes a value that may be a secret.
//
// [Read] is for the objects that are to be deployed, [ReadCluster] for a dump of
// a cluster or nodes written by hand, and [WriteSnapshot] cuts a dump down to
// what is safe to share. [Objects] collects what either reads as plain objects.
// A list is read item by item, so it may be of any length.
package manifest
