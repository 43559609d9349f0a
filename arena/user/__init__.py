"""Users' Gymnasium environments behind the batched interface."""
