"""`inplay fit`: a module for each model, and the options that `inplay backtest` shares with them."""
