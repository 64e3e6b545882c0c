package dra

import (
	"net/netip"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

var (
	ipType   = cel.OpaqueType("net.IP")
	cidrType = cel.OpaqueType("net.CIDR")
)

type ipValue struct {
	opaque
	address netip.Addr
}

type cidrValue struct {
	opaque
	prefix netip.Prefix
}

func networkFunctions() []cel.EnvOption {
	ip, cidr, text := ipType, cidrType, cel.StringType
	property := func(name string, has func(netip.Addr) bool) cel.EnvOption {
		test := func(v ipValue) types.Bool { return types.Bool(has(v.address)) }
		return method(name, signature{ip, cel.BoolType}, unary(test))
	}
	containsIPText := func(c cidrValue, text types.String) ref.Val { return c.containsIP(parseIP(text)) }
	containsCIDRText := func(c cidrValue, text types.String) ref.Val { return c.containsCIDR(parseCIDR(text)) }
	return slices.Concat(
		parser("ip", "isIP", ip, parseIP),
		parser("cidr", "isCIDR", cidr, parseCIDR),
		[]cel.EnvOption{
			cel.Types(ip, cidr),
			function("ip.isCanonical", signature{text, cel.BoolType}, unary(isCanonicalIP)),
			function("string", signature{ip, text}, unary(ipValue.text)),
			method("family", signature{ip, cel.IntType}, unary(ipValue.family)),
			property("isUnspecified", netip.Addr.IsUnspecified),
			property("isLoopback", netip.Addr.IsLoopback),
			property("isLinkLocalMulticast", netip.Addr.IsLinkLocalMulticast),
			property("isLinkLocalUnicast", netip.Addr.IsLinkLocalUnicast),
			property("isGlobalUnicast", netip.Addr.IsGlobalUnicast),

			function("string", signature{cidr, text}, unary(cidrValue.text)),
			method("ip", signature{cidr, ip}, unary(cidrValue.ip)),
			method("masked", signature{cidr, cidr}, unary(cidrValue.masked)),
			method("prefixLength", signature{cidr, cel.IntType}, unary(cidrValue.prefixLength)),
			method("containsIP", signature{cidr, ip, cel.BoolType}, binary(cidrValue.containsIP)),
			method("containsIP", signature{cidr, text, cel.BoolType}, binary(containsIPText)),
			method("containsCIDR", signature{cidr, cidr, cel.BoolType}, binary(cidrValue.containsCIDR)),
			method("containsCIDR", signature{cidr, text, cel.BoolType}, binary(containsCIDRText)),
		},
	)
}

func parseIP(text types.String) ref.Val {
	address, err := netip.ParseAddr(string(text))
	if err != nil || address.Zone() != "" || address.Is4In6() {
		return types.NewErr("%q is not a plain IPv4 or IPv6 address", string(text))
	}
	return ipValue{opaque{ipType}, address}
}

func isCanonicalIP(text types.String) ref.Val {
	parsed := parseIP(text)
	if ip, ok := parsed.(ipValue); ok {
		return types.Bool(ip.text() == text)
	}
	return parsed
}

func (v ipValue) Value() any         { return v.address }
func (v ipValue) text() types.String { return types.String(v.address.String()) }

func (v ipValue) Equal(other ref.Val) ref.Val {
	if o, ok := other.(ipValue); ok {
		return types.Bool(v == o)
	}
	return types.MaybeNoSuchOverloadErr(other)
}

func (v ipValue) family() types.Int {
	if v.address.Is4() {
		return 4
	}
	return 6
}

func parseCIDR(text types.String) ref.Val {
	prefix, err := netip.ParsePrefix(string(text))
	if err != nil || prefix.Addr().Is4In6() {
		return types.NewErr("%q is not a CIDR, such as 10.0.0.0/8", string(text))
	}
	return cidrValue{opaque{cidrType}, prefix}
}

func (c cidrValue) Value() any              { return c.prefix }
func (c cidrValue) text() types.String      { return types.String(c.prefix.String()) }
func (c cidrValue) ip() ipValue             { return ipValue{opaque{ipType}, c.prefix.Addr()} }
func (c cidrValue) masked() cidrValue       { return cidrValue{c.opaque, c.prefix.Masked()} }
func (c cidrValue) prefixLength() types.Int { return types.Int(c.prefix.Bits()) }

func (c cidrValue) Equal(other ref.Val) ref.Val {
	if o, ok := other.(cidrValue); ok {
		return types.Bool(c == o)
	}
	return types.MaybeNoSuchOverloadErr(other)
}

func (c cidrValue) containsIP(other ref.Val) ref.Val {
	if ip, ok := other.(ipValue); ok {
		return types.Bool(c.prefix.Contains(ip.address))
	}
	return types.MaybeNoSuchOverloadErr(other)
}

func (c cidrValue) containsCIDR(other ref.Val) ref.Val {
	if inner, ok := other.(cidrValue); ok {
		return types.Bool(c.prefix.Bits() <= inner.prefix.Bits() && c.prefix.Contains(inner.prefix.Addr()))
	}
	return types.MaybeNoSuchOverloadErr(other)
}
