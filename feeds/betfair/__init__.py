"""The Betfair exchange: its stream and its historic files share one format, and so one decoder."""
