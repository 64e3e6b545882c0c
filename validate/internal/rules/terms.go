package rules

import "github.com/hwfit/hwfit/validate/internal/prepare"

func checkAlternatives(*Context, *prepare.Set) {}
