"""Recipes, the rollout, objectives, evaluation, probes, runs on disk and studies."""
