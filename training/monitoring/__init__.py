"""What watches a run between rounds: probes, development scores, gates and the guard."""
