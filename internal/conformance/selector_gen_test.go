package conformance

import (
	"regexp"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// grammar gives the forms of each kind of expression, which a new line or " ¦ " separates. <kind> is another
// expression. The forms of the first line end the nesting.
var grammar = map[string]string{
	"bool": `true ¦ false ¦ device.allowMultipleAllocations ¦ has(<attrs>.<name>) ¦ '<name>' in <attrs>
		<attrs>.healthy ¦ <bool> && <bool> ¦ <bool> || <bool> ¦ (<bool> || <bool>) && <bool> ¦ !(<bool>)
		(<bool> ? <bool> : <bool>)
		<int> <op> <int> ¦ <int> <op> <double> ¦ <string> <op> <string> ¦ <attr> <op> <any> ¦ <any> == <attr>
		<string>.matches(<pattern>) ¦ <string>.startsWith(<string>) ¦ <string>.contains(<string>)
		<string> in <strings> ¦ <int> in <ints> ¦ <attr> in <ints> ¦ <strings> == <strings> ¦ <ints>.isSorted()
		sets.contains(<strings>, <strings>) ¦ sets.intersects(<ints>, <ints>) ¦ <strings>.isSorted()
		<quantity>.isGreaterThan(<quantity>) ¦ <quantity>.isLessThan(<quantity>) ¦ <quantity>.isInteger()
		<quantity> == <quantity> ¦ <quantity> != <quantity> ¦ isQuantity(<quantityText>)
		<semver>.isGreaterThan(<semver>) ¦ <semver>.isLessThan(<semver>) ¦ <semver> == <semver> ¦ <semver> != <attr>
		isSemver(<semverText>) ¦ isSemver(<semverText>, true) ¦ type(<any>) == type(<any>) ¦ type(<attr>) == string
		has(device.attributes.other) ¦ <domain> in device.attributes ¦ <domain> in device.capacity ¦ has(<caps>.memory)
		<attrs>.?<name>.hasValue() ¦ device.attributes[?<domain>].<name>.hasValue() ¦ <attrs> == <attrs>
		cel.bind(a, <attrs>, a.<name> == <any> || <bool>) ¦ cel.bind(d, device, has(d.attributes[<domain>].<name>))
		cel.bind(c, <caps>, c.memory.compareTo(<quantity>) >= 0) ¦ cel.bind(device, {'driver': 1}, device.driver == 1)
		<attrs>.exists(k, k == <string>) ¦ <attrs>.all(k, v, v != <any>) ¦ <caps>.exists(k, v, v.isInteger())
		device.attributes.exists(d, device.attributes[d].exists(k, k.matches(<pattern>) && <bool>))
		<attrs>.all(a, <attrs>.all(b, <bool>)) ¦ <attrs>.all(a, <attrs>.all(b, <attrs>.all(c, <bool>)))
		<strings>.all(s, s.lowerAscii() != <string>) ¦ <ints>.exists_one(n, n > <int>) ¦ <strings>.exists(s, <bool>)
		isIP(<ipText>) ¦ isCIDR(<cidrText>) ¦ ip.isCanonical(<ipText>) ¦ <ip> == <ip> ¦ <cidr> == <cidr>
		<ip>.isLoopback() ¦ <ip>.isUnspecified() ¦ <ip>.isGlobalUnicast() ¦ <ip>.isLinkLocalUnicast()
		<ip>.isLinkLocalMulticast() ¦ <cidr>.containsIP(<ip>) ¦ <cidr>.containsIP(<ipText>)
		<cidr>.containsCIDR(<cidr>) ¦ <cidr>.containsCIDR(<cidrText>) ¦ <rare>`,
	"rare": `device.name == '' ¦ device.driver == ¦ [1, 'a'].size() > 0 ¦ duration('1x') > duration('1s')
		isURL(<string>) ¦ url(<string>).getHost() == '' ¦ format.dns1123Label().validate(<string>).hasValue()
		format.named('uuid').hasValue() ¦ <attr>.includes(1) ¦ <quantity> <op> <quantity> ¦ <semver> <op> <semver>
		<quantity>.sign() == 1 ¦ lists.range(<int>).all(n, <bool>) ¦ dyn(<any>) ¦ size(dyn(device)) == 4`,
	"int": `0 ¦ 1 ¦ 2 ¦ (-1) ¦ 80 ¦ 9223372036854775807 ¦ <attrs>.index ¦ <attrs>.index
		(<int> + <int>) ¦ (<int> / <int>) ¦ size(<string>) ¦ size(<attrs>) ¦ size(device.capacity) ¦ size(<strings>)
		<quantity>.compareTo(<quantity>) ¦ <quantity>.asInteger() ¦ sign(<quantity>) ¦ <semver>.compareTo(<semver>)
		<semver>.major() ¦ <semver>.minor() ¦ <semver>.patch() ¦ <ints>.sum() ¦ <ints>.min() ¦ <ints>.max()
		<ints>.indexOf(<int>) ¦ <strings>.lastIndexOf(<string>) ¦ <string>.indexOf(<string>) ¦ int(<string>)
		<attrs>.?index.orValue(<int>) ¦ <ip>.family() ¦ <cidr>.prefixLength() ¦ <ints>[<int>]`,
	"double": `1.5 ¦ 2.0 ¦ 8.589934592e10
		<quantity>.asApproximateFloat() ¦ double(<int>) ¦ [0.5, <double>].sum()`,
	"string": `'' ¦ 'a' ¦ 'H100' ¦ 'model' ¦ '80' ¦ 'gpu.example.com' ¦ device.driver ¦ <attrs>.model ¦ <attrs>['model']
		<string>.lowerAscii() ¦ <string>.upperAscii() ¦ <string>.trim() ¦ <string>.substring(<int>)
		<string>.replace(<string>, <string>) ¦ (<string> + <string>) ¦ <strings>.join() ¦ <strings>.join(<string>)
		<string>.find(<pattern>) ¦ <strings>.min() ¦ <strings>[0] ¦ string(<int>) ¦ string(<ip>) ¦ string(<cidr>)
		<attrs>[?'<name>'].orValue(<string>) ¦ '%s-%d'.format([<string>, <int>]) ¦ <string>.charAt(<int>)`,
	"strings": `['a'] ¦ ['H100', 'a', 'a'] ¦ ['NVIDIA H100', 'A100']
		[<string>, <string>] ¦ <string>.split(' ') ¦ <string>.split('', 2) ¦ <string>.findAll(<pattern>)
		<string>.findAll(<pattern>, <int>) ¦ <attrs>.map(k, k).sort() ¦ <strings>.distinct() ¦ <strings>.reverse()`,
	"ints": `[1] ¦ [0, 1, 2] ¦ [2, 0, 2] ¦ []
		[<int>, <int>] ¦ [<attr>, <attr>] ¦ <ints>.filter(n, n > <int>) ¦ (<ints> + <ints>) ¦ <ints>.slice(0, <int>)`,
	"quantity": `<caps>.memory ¦ <caps>.memory ¦ <caps>['cores'] ¦ quantity('80Gi') ¦ quantity(<quantityText>)
		<quantity>.add(<quantity>) ¦ <quantity>.sub(<quantity>) ¦ <quantity>.add(<int>) ¦ <quantity>.sub(<int>)
		<caps>.?cores.orValue(<quantity>)`,
	"semver": `<attrs>.version ¦ semver('9.0.0') ¦ semver(<semverText>) ¦ semver(<semverText>, true)`,
	"ip": `ip(<ipText>)
		<cidr>.ip()`,
	"cidr": `cidr(<cidrText>)
		<cidr>.masked()`,
	"any":    `<bool> ¦ <int> ¦ <string> ¦ <string> ¦ <semver> ¦ <quantity> ¦ <attr> ¦ <double> ¦ null`,
	"attr":   `<attrs>.<name> ¦ <attrs>['<name>']`,
	"attrs":  `device.attributes[<domain>]`,
	"caps":   `device.capacity[<domain>]`,
	"domain": `'gpu.example.com' ¦ 'gpu.example.com' ¦ 'gpu.example.com' ¦ 'gpu.example.com' ¦ 'other' ¦ device.driver`,
	"name":   `model ¦ index ¦ healthy ¦ version ¦ address ¦ nope`,
	"op":     `== ¦ == ¦ != ¦ < ¦ >=`,

	"pattern": `'[0-9]+' ¦ '^.*H100.*$' ¦ '(?i)nvidia' ¦ '' ¦ 'a|1' ¦ '[A-Z]' ¦ '(' ¦ <attrs>.model`,
	"quantityText": `'1' ¦ '0' ¦ '-2' ¦ '500m' ¦ '40Gi' ¦ '1.5Gi' ¦ '85899345920' ¦ '1e3' ¦ '9Ei' ¦ '1e30' ¦ '40GB' ¦ ''
		<string>`,
	"semverText": `'8.0.0' ¦ '9.0.0+b' ¦ '9.0.0-rc.1' ¦ '10.2.1' ¦ 'v9' ¦ '8.0' ¦ '09.00.01' ¦ '9.0.00-a' ¦ '9.0.-a'
		'9-a' ¦ '9.0-a.1' ¦ '9.0.+' ¦ '9..1' ¦ '9.0.0.1' ¦ <string>`,
	"ipText": `'10.1.2.3' ¦ '127.0.0.1' ¦ '::' ¦ 'FE80::1' ¦ 'ff02::1' ¦ '::ffff:1.2.3.4' ¦ 'fe80::1%a'
		<attrs>.address`,
	"cidrText": `'10.0.0.0/8' ¦ '10.1.2.3/16' ¦ '10.1.0.0/16' ¦ '::/0' ¦ '::ffff:1.2.3.4/128' ¦ '10.0.0.0/33'`,
}

var (
	placeholder = regexp.MustCompile(`<[a-zA-Z]+>`)
	separator   = regexp.MustCompile(` ¦ |\n\s*`)
)

// drawExpression draws an expression of a kind. Now and then a part is of the wrong kind.
func drawExpression(d dice, kind string, depth int) string {
	forms := grammar[kind]
	if depth <= 0 || depth < 3 && d.oneIn(3) {
		forms, _, _ = strings.Cut(forms, "\n")
	}
	return placeholder.ReplaceAllStringFunc(oneOf(d, separator.Split(forms, -1)...), func(part string) string {
		kind := strings.Trim(part, "<>")
		if nests := strings.Contains(grammar[kind], "\n"); nests && depth > 0 && d.oneIn(25) {
			kind = oneOf(d, "attr", "attr", "any")
		}
		return drawExpression(d, kind, depth-1)
	})
}

func drawSelectorDevice(d dice) (driver string, device *resourcev1.Device) {
	device = &resourcev1.Device{
		Attributes:               map[resourcev1.QualifiedName]resourcev1.DeviceAttribute{},
		Capacity:                 map[resourcev1.QualifiedName]resourcev1.DeviceCapacity{},
		AllowMultipleAllocations: oneOf(d, nil, new(true), new(false)),
	}
	// No name is written twice, as Kubernetes would take either value.
	qualify := func(name string) resourcev1.QualifiedName {
		domain := oneOf(d, "", "", "", "", "gpu.example.com/", "gpu.example.com/", "other/")
		return resourcev1.QualifiedName(domain + name)
	}
	values := []resourcev1.DeviceAttribute{
		{StringValue: new(oneOf(d, "NVIDIA H100", "A100", "a", " 80", "", "9.0.0"))},
		{IntValue: new(int64(d.IntN(3)))},
		{BoolValue: new(d.oneIn(2))},
		{VersionValue: new(oneOf(d, "9.0.0", "8.0.0", "9.0.0-rc.2", "10.2.1+b"))},
		{StringValue: new(oneOf(d, "10.1.2.3", "::1", "10.1.0.0/16"))},
	}
	for i, name := range []string{"model", "index", "healthy", "version", "address"} {
		if d.oneIn(12) {
			i = d.IntN(len(values))
		}
		if !d.oneIn(12) {
			device.Attributes[qualify(name)] = values[i]
		}
	}
	for _, name := range []string{"memory", "cores"} {
		if !d.oneIn(12) {
			amount := resource.MustParse(oneOf(d, "80Gi", "40Gi", "1", "0", "1500m", "1.5Gi", "8Ei"))
			device.Capacity[qualify(name)] = resourcev1.DeviceCapacity{Value: amount}
		}
	}
	return oneOf(d, "gpu.example.com", "gpu.example.com", "gpu.example.com", "gpu.example.com", "other"), device
}
