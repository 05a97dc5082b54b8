"""`inplay simulate`: data with a known truth."""
