"""The terminal dashboard. It sees only snapshots and rows, and sends commands, so one set of screens serves any run."""
