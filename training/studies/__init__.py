"""Published experiments, rebuilt. A module here that assigns `STUDY` is found by its name."""
