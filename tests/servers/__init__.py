"""Local stand-ins for the services, on loopback sockets, and what is needed to run a feed against them."""
