"""Real bets on screen: the forms that take them down, and the desk that keeps them."""
