"""Sources of events: a decoder and a transport for each service, and the file readers."""
