"""What every live feed shares: the two protocols, the supervisor, HTTP and sockets, leagues and the registry."""
