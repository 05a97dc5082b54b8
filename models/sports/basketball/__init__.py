"""Basketball: the NBA, the WNBA, college games and the 40-minute game played elsewhere."""
