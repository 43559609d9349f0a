"""Scripted players: the expert, the honest planner, baselines, solvers and users' bots."""
