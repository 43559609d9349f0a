"""Small worlds whose states can be listed, so that tables and exact solvers serve them too."""
