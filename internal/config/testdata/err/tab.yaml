servers:
	a: {}
