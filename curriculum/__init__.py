"""Which experience comes next: ladders, drills, the self-coach and lineage advice."""
