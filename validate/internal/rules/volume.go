package rules

func checkSingleNodeClaim(*Context) {}
