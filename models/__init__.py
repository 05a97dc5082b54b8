"""Events, odds, estimators, signals, staking and learners. Pure: no I/O, no clock, no asyncio."""
