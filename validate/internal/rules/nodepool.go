package rules

func checkNodePool(c *Context) {
	in := c.Object.Input
	if row := in.ID.Row; row == nil || row.Kind != "NodePool" || in.Replaced {
		return
	}
	for _, fault := range c.View.Autoscalers.Faults(c.Object.Meta.Name) {
		c.report(fault.Field, fault.Error(), "")
	}
}
