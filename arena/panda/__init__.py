"""The panda arena: a panda in a hat earns points by watching other pandas do odd things."""
