"""Worlds: the panda game, the small worlds and users' games, behind one batched interface."""
