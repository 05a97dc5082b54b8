"""Kalshi: contracts on games, with scores. Polling needs no key; the socket needs one."""
