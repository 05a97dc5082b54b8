"""Baseball: a Markov chain over outs and runners, which needs no clock."""
