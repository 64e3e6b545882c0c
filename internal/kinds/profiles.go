package kinds

// CountsClaims reports whether the objects of a kind tell how many accelerators a pod claims.
func (k *Kind) CountsClaims() bool {
	return k == ResourceClaim || k == ResourceClaimTemplate || k == DeviceClass
}

// BearsOnProfiles reports whether the objects of a kind decide what a profile makes of a workload.
func (k *Kind) BearsOnProfiles() bool {
	return k.Role == Profile || k.Role == Runtime || k.CountsClaims()
}
